//go:build linux

package simtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// patience is how long the cluster may take over anything. It is far more than the faults last.
const patience = 5 * time.Minute

// A user tells one story, through the real client and the socket of one machine.
type user struct {
	w      *world
	ctx    context.Context
	client *client.Client
	random *rand.Rand
	story  string
}

// login returns a client on m, which is nil if the test has failed.
func (m *machine) login() (context.Context, *client.Client) {
	ctx := rpc.WithSockets(m.w.t.Context(), sockets{m: m})
	c, err := client.Dial(ctx, m.dir, client.WithPatience(patience))
	m.w.check(err)
	return ctx, c
}

// run tells a story to its end.
func (s story) run(m *machine, random *rand.Rand) {
	ctx, c := m.login()
	if c == nil {
		return
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.tell(&user{w: m.w, ctx: ctx, client: c, random: random, story: s.name})
}

func (u *user) newTicket() *ticket {
	k := &ticket{plan: plan{work: upTo(u.random, 2*time.Second), exitCode: u.random.IntN(3)}}
	k.Command, k.Dir, k.Rerunnable = "work", "/", u.random.IntN(2) == 0
	return k
}

func (u *user) dawdle() { time.Sleep(upTo(u.random, 2*time.Second)) }

// submit reports whether the job was acknowledged.
func (u *user) submit(k *ticket) bool {
	u.enter(k)
	receipt, err := u.client.Submit(u.ctx, k.Submission)
	return u.noteAnswer(k, receipt, err)
}

// enter names a job, and puts its ticket in the ledger.
func (u *user) enter(k *ticket) {
	w := u.w
	w.mu.Lock()
	defer w.mu.Unlock()
	k.Name = fmt.Sprintf("%s %d", u.story, len(w.ledger.tickets))
	k.Env = environmentOf(k.Name)
	w.ledger.tickets[k.Name] = k
}

// environmentOf gives each job an environment of its own, which is much like the others.
func environmentOf(name string) []string {
	return []string{"SITE=" + strings.Repeat("x", 100), "TICKET=" + name}
}

func (u *user) noteAnswer(k *ticket, receipt wire.Receipt, err error) bool {
	w := u.w
	w.mu.Lock()
	defer w.mu.Unlock()
	w.note("submitted %q: job %d, %v", k.Name, receipt.ID, err)
	k.id = receipt.ID
	outlived := k.Reservation != "" && errors.Is(err, wire.ErrInvalid)
	forgotten := w.namesExpired && err != nil && strings.Contains(err.Error(), "has no job named")
	if !outlived && !forgotten && !errors.Is(err, wire.ErrStorage) {
		w.check(err)
	}
	return err == nil
}

// act reports whether the action was taken.
func (u *user) act(k *ticket, action wire.Action) bool {
	return u.insist(k, string(action.Verb), func() error {
		results, err := u.client.Control(u.ctx, action, wire.Filter{Jobs: []sched.JobRef{{ID: k.id}}})
		if err == nil && results[0].Err != nil {
			return results[0].Err
		}
		return err
	})
}

// modify reports whether the change was made.
func (u *user) modify(k *ticket, change wire.Modification) bool {
	return u.insist(k, "modify", func() error {
		_, err := u.client.Modify(u.ctx, k.id, change)
		return err
	})
}

// insist repeats a request for as long as the disk refuses it. The job's state is the only other good reason to refuse.
func (u *user) insist(k *ticket, what string, request func() error) bool {
	err := request()
	for errors.Is(err, wire.ErrStorage) {
		time.Sleep(time.Second)
		err = request()
	}
	u.w.note("%s job %d: %v", what, k.id, err)
	if err != nil && !errors.Is(err, wire.ErrEnded) && !errors.Is(err, wire.ErrState) {
		u.w.t.Errorf("%s job %d: %v", what, k.id, err)
	}
	return err == nil
}

// expect adds to what the audit asks of a ticket's job, or of each of its elements.
func (u *user) expect(k *ticket, what string, holds func(outcome) bool) {
	k.expected = append(k.expected, expectation{what, holds})
}
