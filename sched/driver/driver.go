package driver

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/myxce/xce/sched"
)

// DefaultBudget is the work that one round may do unless Options says otherwise.
const DefaultBudget = 2_000

// ErrStopped is returned by Sync once Run has returned.
var ErrStopped = errors.New("the scheduler has stopped")

// Recorder is told of every round. It may keep its arguments, and must not make a round wait for a disk.
type Recorder interface {
	// Checkpoint comes before the first round, and after each Record that asks for one.
	Checkpoint(sched.Checkpoint)
	Record(sched.Input, sched.Outcome) (wantCheckpoint bool)
}

// Logger is satisfied by a slog.Logger.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// Options configure a Driver. Each may be left out.
type Options struct {
	Recorder Recorder
	// Decided is called after each round, in order, on Run's goroutine. It may call Send and Inspect, but not Sync.
	Decided func(sched.Input, sched.Outcome)
	// Budget is each round's sched.Input.Budget. If it is 0, DefaultBudget is; a negative one means no bound.
	Budget int
	// Logger gets the core's warnings.
	Logger Logger
}

// Driver runs a core against the real clock. Its methods are safe for concurrent use.
type Driver struct {
	opts Options
	// sent has room for one signal, so any number of sends during a round lead to one more round.
	sent    chan struct{}
	stopped chan struct{}

	coreLock sync.Mutex
	core     *sched.Core

	lock    sync.Mutex
	changes []sched.Change
	// gathered closes when the changes now gathered have had their round, and inRound when the last ones have.
	gathered, inRound chan struct{}
}

// New returns a driver that owns core from now on.
func New(core *sched.Core, opts Options) *Driver {
	if opts.Budget == 0 {
		opts.Budget = DefaultBudget
	}
	opts.Budget = max(opts.Budget, 0)
	return &Driver{
		opts: opts, core: core,
		sent: make(chan struct{}, 1), stopped: make(chan struct{}), gathered: make(chan struct{}),
	}
}

// Send hands changes to the core, all in the same round. It never waits for a round.
func (d *Driver) Send(changes ...sched.Change) {
	if len(changes) == 0 {
		return
	}
	d.lock.Lock()
	for _, change := range changes {
		d.changes = append(d.changes, byValue(change))
	}
	d.lock.Unlock()
	select {
	case d.sent <- struct{}{}:
	default:
	}
}

// byValue follows a pointer to a change, which compiles as one but cannot be recorded.
func byValue(change sched.Change) sched.Change {
	if v := reflect.ValueOf(change); v.Kind() == reflect.Pointer && !v.IsNil() {
		if value, ok := v.Elem().Interface().(sched.Change); ok {
			return value
		}
	}
	return change
}

// Sync waits until all that was sent before it has been through a round, and Decided has returned.
func (d *Driver) Sync(ctx context.Context) error {
	d.lock.Lock()
	done := d.inRound
	if len(d.changes) > 0 || done == nil {
		done = d.gathered
	}
	d.lock.Unlock()
	select {
	case <-done:
		return nil
	case <-d.stopped:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Inspect calls look between rounds. It must only read the core, and rounds wait for it.
func (d *Driver) Inspect(look func(*sched.Core)) {
	d.coreLock.Lock()
	defer d.coreLock.Unlock()
	look(d.core)
}

// Run does a round at once, and then whenever changes arrive or the core asks for one. When ctx ends it does a last
// round for any changes still unseen, so that the recording is whole, and returns nil. Call it once.
func (d *Driver) Run(ctx context.Context) error {
	defer close(d.stopped)
	d.checkpoint()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for due := true; ; {
		stopping := ctx.Err() != nil
		if changes, done := d.take(due && !stopping); done != nil {
			wake, err := d.round(changes)
			close(done)
			if err != nil {
				return err
			}
			timer.Stop()
			if !wake.IsZero() {
				timer.Reset(time.Until(wake))
			}
		}
		due = false
		if stopping {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-d.sent:
		case <-timer.C:
			due = true
		}
	}
}

// take returns the gathered changes, and a channel to close after their round. It is nil if no round is needed.
func (d *Driver) take(due bool) (changes []sched.Change, done chan struct{}) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if len(d.changes) == 0 && !due {
		return nil, nil
	}
	changes, d.changes = d.changes, nil
	d.inRound, d.gathered = d.gathered, make(chan struct{})
	return changes, d.inRound
}

func (d *Driver) round(changes []sched.Change) (wake time.Time, err error) {
	now := time.Now()
	_, zone := now.Zone()
	in := sched.Input{Zone: zone, Budget: d.opts.Budget, Changes: changes}
	var out sched.Outcome
	d.Inspect(func(c *sched.Core) {
		// The system clock can be set back; the core's time cannot.
		in.Now = max(now.UnixNano(), c.Now())
		out, err = c.Round(in)
	})
	if err != nil {
		return time.Time{}, err
	}
	wantCheckpoint := d.opts.Recorder != nil && d.opts.Recorder.Record(in, out)
	if d.opts.Decided != nil {
		d.opts.Decided(in, out)
	}
	if wantCheckpoint {
		d.checkpoint()
	}
	if d.opts.Logger != nil {
		for _, warning := range out.Warnings {
			d.opts.Logger.Warn("scheduler: " + warning)
		}
	}
	return wakeTime(now, in, out), nil
}

func (d *Driver) checkpoint() {
	if d.opts.Recorder != nil {
		var cp sched.Checkpoint
		d.Inspect(func(c *sched.Core) { cp = c.Checkpoint() })
		d.opts.Recorder.Checkpoint(cp)
	}
}

// wakeTime also wakes for a change of the zone's offset, which moves every window.
func wakeTime(now time.Time, in sched.Input, out sched.Outcome) time.Time {
	switch {
	case out.Wake == 0:
		return time.Time{}
	case out.Wake <= in.Now:
		return now
	}
	wake := time.Unix(0, out.Wake)
	if _, zoneEnd := now.ZoneBounds(); !zoneEnd.IsZero() && zoneEnd.Before(wake) {
		return zoneEnd
	}
	return wake
}
