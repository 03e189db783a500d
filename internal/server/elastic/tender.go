package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	stopTimeout = 10 * time.Minute
	// A stop that fails is tried again after firstStopPause, and then after twice as long each time.
	firstStopPause   = time.Second
	longestStopPause = 5 * time.Minute
	// stopTries is how often that is done for a host whose worker is gone, as there may be nothing left to stop.
	stopTries = 4
	// maxFailure bounds the text of a failure.
	maxFailure = 300
)

// tender sees one lease to its end, so the commands of one host never overtake each other.
type tender struct {
	*Keeper
	host    string
	changed chan struct{}
	log     *slog.Logger
	// abandon kills the start command, if it still runs.
	abandon func()
}

func (t *tender) lease() state.Lease {
	lease, _ := t.opts.Store.View().Lease(t.host)
	return lease
}

func (t *tender) run(ctx context.Context) {
	t.abandon = t.pidFile("start").kill // An earlier leader may have run it.
	ended, release := t.start(ctx)
	defer release()
	for lease := t.lease(); lease.Host.State == sched.ElasticStarting || lease.Host.State == sched.ElasticUp; lease = t.lease() {
		if lease.Host.State == sched.ElasticUp {
			release()
		}
		select {
		case <-ctx.Done():
			return
		case <-t.changed:
		case err := <-ended:
			ended = nil
			release()
			t.noteStart(ctx, err)
		}
	}
	release()
	// A start that has yet to return could bring up what the stop has missed. It may also be the worker itself.
	if !t.opts.Connected(t.host) {
		t.abandon()
		awaitEnd(ctx, ended)
	}
	t.stop(ctx)
	t.abandon()
	t.store(ctx, func() error { return t.opts.Store.EndLease(ctx, t.host) })
	t.forget(t.host)
}

func awaitEnd(ctx context.Context, ended <-chan error) {
	if ended == nil {
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// start runs the start command if that is still to be done. ended is otherwise nil. release, which may be called
// more than once, lets another host have a turn.
func (t *tender) start(ctx context.Context) (ended chan error, release func()) {
	if lease := t.lease(); lease.Host.State != sched.ElasticStarting || lease.Launched {
		return nil, func() {}
	}
	release = takeTurn(ctx, t.starts)
	if !t.store(ctx, func() error { return t.opts.Store.Launch(ctx, t.host) }) {
		return nil, release
	}
	lease := t.lease()
	pool, _ := t.opts.Config().ElasticPoolNamed(lease.Host.Pool)
	t.log.Info("starting an elastic host")
	command := t.command("start", pool.Start, lease)
	command.Fresh = true
	// The start does not end with the term: the next leader waits for the same host.
	starting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	ended, t.abandon = make(chan error, 1), abandon
	go func() { ended <- t.execute(starting, command) }()
	return ended, release
}

func (t *tender) noteStart(ctx context.Context, err error) {
	if err == nil || t.lease().Host.State != sched.ElasticStarting {
		return
	}
	t.log.Warn("the start of an elastic host failed", "error", err, "output", t.outputFile())
	t.store(ctx, func() error { return t.opts.Store.FailStart(ctx, t.host, err.Error()) })
}

func (t *tender) stop(ctx context.Context) {
	lease := t.lease()
	if !lease.Launched {
		return
	}
	if lease.Host.Failure == "" {
		t.log.Info("stopping an elastic host")
	} else {
		t.log.Warn("stopping an elastic host that never came up", "cause", lease.Host.Failure)
	}
	t.pidFile("stop").kill() // An earlier leader's could stop the next host of this name.
	for try, pause := 1, firstStopPause; ; try, pause = try+1, min(2*pause, longestStopPause) {
		err := t.stopOnce(ctx, lease)
		if err == nil || ctx.Err() != nil {
			return
		}
		if try >= stopTries && !t.opts.Connected(t.host) {
			t.log.Error("gave up stopping an elastic host: check that it is gone", "error", err, "output", t.outputFile())
			return
		}
		t.log.Warn("the stop of an elastic host failed; trying again", "error", err, "output", t.outputFile())
		t.noteStopFailure(t.host, err)
		if !sleep(ctx, pause) {
			return
		}
	}
}

func (t *tender) stopOnce(ctx context.Context, lease state.Lease) error {
	release := takeTurn(ctx, t.stops)
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, fmt.Errorf("it took longer than %s", stopTimeout))
	defer cancel()
	pool, _ := t.opts.Config().ElasticPoolNamed(lease.Host.Pool)
	return t.execute(ctx, t.command("stop", cmp.Or(pool.Stop, lease.Stop), lease))
}

func (t *tender) outputFile() string { return filepath.Join(t.opts.Dir, t.host+".log") }

func (t *tender) pidFile(verb string) pidFile {
	return pidFile(filepath.Join(t.opts.Dir, t.host+"."+verb+".pid"))
}

func (t *tender) command(verb, line string, lease state.Lease) Command {
	env := map[string]string{"XCE_HOST": t.host, "XCE_POOL": lease.Host.Pool, "XCE_JOIN": t.opts.Join(), "XCE_TOKEN": t.opts.Token(lease)}
	pool, _ := t.opts.Config().ElasticPoolNamed(lease.Host.Pool)
	if pool.CPUs > 0 {
		env["XCE_CPUS"] = strconv.Itoa(pool.CPUs)
	}
	if pool.Memory > 0 {
		env["XCE_MEMORY"] = strconv.FormatInt(int64(pool.Memory/resmgr.One), 10)
	}
	return Command{Line: line, Env: env, Output: t.outputFile(), running: t.pidFile(verb)}
}

// execute returns an error that any user may see.
func (t *tender) execute(ctx context.Context, command Command) error {
	err := t.opts.Shell(ctx, command)
	if err == nil {
		return nil
	}
	text := strings.ReplaceAll(err.Error(), command.Env["XCE_TOKEN"], "$XCE_TOKEN")
	return errors.New(textui.Truncate(textui.Safe(text), maxFailure))
}

// store repeats a change of the log until it is made or refused, or the term ends. It reports whether it was made.
func (t *tender) store(ctx context.Context, change func() error) bool {
	for pause := logPause; ctx.Err() == nil; pause = min(2*pause, 5*time.Second) {
		err := change()
		if err == nil || errors.Is(err, wire.ErrState) {
			return err == nil
		}
		sleep(ctx, pause)
	}
	return false
}

// takeTurn waits for a place in turns, or for the end of ctx. Only the first call of release frees it.
func takeTurn(ctx context.Context, turns chan struct{}) (release func()) {
	taken := false
	select {
	case turns <- struct{}{}:
		taken = true
	case <-ctx.Done():
	}
	return func() {
		if taken {
			taken = false
			<-turns
		}
	}
}
