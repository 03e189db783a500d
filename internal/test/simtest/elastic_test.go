//go:build linux

package simtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/server/elastic"
	"github.com/myxce/xce/wire/client"
)

// onCloud is a job that only the elastic pool can run.
func onCloud(u *user) {
	k := u.newTicket()
	k.Queue, k.Slots = "burst", 1+u.random.IntN(3)
	u.submit(k)
}

// provide plays a cloud whose starts may fail before or after they have made a machine, and whose machines may be
// taken away. It fails the test if a name is ever started twice without a stop between.
func (d *daemon) provide(_ context.Context, command elastic.Command) error {
	w, host := d.w, command.Env["XCE_HOST"]
	w.mu.Lock()
	defer w.mu.Unlock()
	if d.dead {
		return errDead
	}
	w.note("%s runs %s for %s", d.name, command.Line, host)
	old := w.rented[host]
	if command.Line == "stop" {
		if old != nil {
			old.scrap()
		}
		delete(w.rented, host)
		return nil
	}
	if old != nil {
		w.t.Errorf("%s is started while %s exists", host, old.name)
	}
	// Enough failures in a row would make the pool back off for longer than a test waits, so they end with the storm.
	unlucky := func() bool { return !w.calm && d.random.IntN(7) == 0 }
	if unlucky() {
		return errors.New("no capacity")
	}
	m := w.rent(host, command.Env, rand.New(rand.NewPCG(d.random.Uint64(), 0)))
	if unlucky() {
		return errors.New("the answer was lost")
	}
	if unlucky() {
		w.after(upTo(m.random, 4*time.Second), m.scrap)
	}
	return nil
}

// rent starts a machine, whose worker runs once.
func (w *world) rent(host string, env map[string]string, random *rand.Rand) *machine {
	m := w.addMachine(fmt.Sprintf("%s-machine%d", host, len(w.machines)), host, random, func(d *daemon) error {
		options := workerOptions(d)
		options.Join, options.Token = strings.Split(env["XCE_JOIN"], ","), env["XCE_TOKEN"]
		err := agent.Run(d.ctx, options)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.note("the worker of %s has ended: %v", d.name, err)
		d.retired = true
		return nil
	})
	m.stayDown(upTo(random, 2*time.Second))
	m.switchOn()
	w.rented[host] = m
	w.ledger.excuseLosses(host)
	return m
}

// checkScaledDown asks for no lease and no rented machine to be left.
func (w *world) checkScaledDown(ctx context.Context, c *client.Client) error {
	pools, err := c.Elastic(ctx)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(pools[0].Hosts)+len(w.rented) > 0 {
		return fmt.Errorf("the pool has %v, and %d machines are rented", pools[0].Hosts, len(w.rented))
	}
	return nil
}
