//go:build linux

package simtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
)

// restartDelay is how long a machine waits to start a daemon that has exited by itself.
const restartDelay = time.Second

var errDead = errors.New("the process has died")

// A machine keeps one daemon running, as a service manager would. The world's lock guards its fields.
type machine struct {
	w *world
	// name is its address. A clone has the host of the worker that it was copied from, and a controller has none.
	name, host string
	dir        string
	program    func(*daemon) error
	random     *rand.Rand

	// daemon is the latest one started.
	daemon *daemon
	// downUntil is when the next daemon may start. None does once the machine is retired.
	downUntil time.Time
	retired   bool
	boots     int
	// refused says that a daemon has exited because another worker had its name.
	refused bool
	// clockError is what its wall clock is off by.
	clockError time.Duration
	disk       disk
	processes  map[string]*process
	// heldUntil says, for each machine, until when nothing that this one sends reaches it.
	heldUntil map[*machine]time.Time
}

func (w *world) newMachine(name, host string, program func(*daemon) error) *machine {
	return w.addMachine(name, host, w.newRandom(), program)
}

func (w *world) addMachine(name, host string, random *rand.Rand, program func(*daemon) error) *machine {
	m := &machine{
		w: w, name: name, host: host, dir: filepath.Join(w.dir, name), program: program, random: random,
		processes: map[string]*process{}, heldUntil: map[*machine]time.Time{},
	}
	w.machines = append(w.machines, m)
	return m
}

func (m *machine) isWorker() bool { return m.host != "" }

func (m *machine) isUp() bool { return m.daemon != nil && !m.daemon.dead && m.daemon.ctx.Err() == nil }

func (m *machine) now() time.Time {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	return time.Now().Add(m.clockError)
}

func (m *machine) switchOn() {
	m.w.running.Go(func() {
		for d := m.nextDaemon(); d != nil; d = m.nextDaemon() {
			d.exited(m.program(d))
		}
	})
}

// nextDaemon waits out the downtime. It returns nil for a machine that is retired.
func (m *machine) nextDaemon() *daemon {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	for !m.retired && time.Now().Before(m.downUntil) {
		m.w.sleepUnlocked(time.Until(m.downUntil))
	}
	if m.retired {
		return nil
	}
	d := &daemon{machine: m, boot: fmt.Sprint("boot ", m.boots), conns: map[*conn]bool{}, died: make(chan struct{})}
	d.ctx, d.stop = context.WithCancel(rpc.WithSockets(context.Background(), sockets{m, d}))
	m.daemon = d
	return d
}

func (m *machine) stayDown(d time.Duration) { m.downUntil = later(m.downUntil, time.Now().Add(d)) }

// cutPower ends the daemon and the jobs without a word to anyone, and loses what the disk had not synced.
func (m *machine) cutPower(down time.Duration) {
	m.stayDown(down)
	for _, other := range m.w.machines {
		other.hold(m, down)
	}
	if m.daemon != nil {
		for c := range m.daemon.conns {
			c.vanish()
		}
		m.daemon.kill()
	}
	for _, p := range m.processes {
		p.end(byPowerCut, 0)
	}
	clear(m.processes)
	m.disk.loseUnsynced(m.random)
	m.boots++
	m.w.ledger.excuseLosses(m.host)
}

// scrap switches a machine off for good.
func (m *machine) scrap() {
	m.retired = true
	m.cutPower(0)
}

// A daemon is one run of a machine's program. Its goroutines cannot be killed, so once it is dead it is cut off
// from the network, the disk and the jobs, and then told to stop.
type daemon struct {
	*machine
	ctx  context.Context
	stop context.CancelFunc
	boot string

	dead      bool
	died      chan struct{}
	conns     map[*conn]bool
	listeners []*listener
	trap      *trap
}

func (d *daemon) kill() {
	if d.dead {
		return
	}
	d.dead = true
	close(d.died)
	for c := range d.conns {
		c.close()
	}
	for _, l := range d.listeners {
		l.close()
	}
	d.stop()
}

// exited fails the test for a daemon that gave up without a cause that an operator would accept.
func (d *daemon) exited(err error) {
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	d.w.note("%s has exited: %v", d.name, err)
	if !d.dead && d.ctx.Err() == nil {
		d.stayDown(restartDelay)
	}
	d.refused = d.refused || says(err, nameTaken)
	if !d.dead && err != nil && !d.mayExitWith(err) {
		d.w.t.Errorf("%s exited: %v", d.name, err)
		d.retired = true
	}
	d.kill()
}

func (d *daemon) mayExitWith(err error) bool {
	return says(err, syscall.ENOSPC.Error()) || says(err, syscall.EIO.Error()) || errors.Is(err, context.Canceled) ||
		d.w.cloned[d.host] && says(err, nameTaken)
}

// nameTaken is in the refusal of a clone.
const nameTaken = "another worker named"

// says goes by the text, which is all that is left of an error that has crossed the network.
func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// A moment is a point within a daemon's work, at which no time passes.
type moment int

const (
	beforeWrite moment = iota
	beforeSync
	afterSync
	afterSend
	afterJobStart
)

// A trap springs when its daemon next reaches a moment, having let some pass.
type trap struct {
	at     moment
	passes int
	spring func()
}

// reach springs any trap that is due, and reports whether the daemon still lives.
func (d *daemon) reach(at moment) bool {
	switch t := d.trap; {
	case t == nil || t.at != at || d.dead:
	case t.passes > 0:
		t.passes--
	default:
		d.trap = nil
		t.spring()
	}
	return !d.dead
}

// pause waits without the world's lock, and reports whether the daemon still lives.
func (d *daemon) pause(duration time.Duration) bool {
	if duration > 0 && !d.dead {
		d.w.mu.Unlock()
		select {
		case <-time.After(duration):
		case <-d.died:
		}
		d.w.mu.Lock()
	}
	return !d.dead
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
