// Package probe runs the commands that report dynamic resources, in the form of LSF's elim programs:
// lines of "COUNT NAME VALUE ...". A command may print once and exit, or keep printing.
package probe

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

const (
	defaultInterval = 15 * time.Second
	// A value is dropped, and a silent command is killed, after staleIntervals intervals, or leastPatience.
	staleIntervals = 3
	leastPatience  = 2 * time.Second
	// linePause holds a command that floods its output to a harmless rate.
	linePause = 10 * time.Millisecond
	maxLine   = 64 << 10
	maxValue  = 256
	maxStderr = 512
)

// Probe runs one command, again and again, until it is stopped.
type Probe struct {
	command            string
	interval, patience time.Duration
	wanted             map[string]resmgr.Kind
	log                *slog.Logger
	changed            func()
	stop               context.CancelFunc
	stopped            chan struct{}
	// complaint is the last fault logged, so that a lasting one is logged once.
	complaint string

	mu       sync.Mutex
	readings map[string]reading
}

type reading struct {
	value  resmgr.Value
	at     time.Time
	expiry *time.Timer
}

// Start runs spec's command. The definitions give the kinds of its resources.
// Whenever Values changes, changed is called, from any goroutine.
func Start(spec agentproto.Probe, definitions []resmgr.Definition, log *slog.Logger, changed func()) *Probe {
	ctx, stop := context.WithCancel(context.Background())
	p := &Probe{
		command: spec.Command, interval: cmp.Or(spec.Interval, defaultInterval),
		wanted: map[string]resmgr.Kind{}, readings: map[string]reading{},
		log: log.With("command", spec.Command), changed: changed, stop: stop, stopped: make(chan struct{}),
	}
	p.patience = max(staleIntervals*p.interval, leastPatience)
	for _, d := range definitions {
		if slices.Contains(spec.Resources, d.Name) {
			p.wanted[d.Name] = d.Kind
		}
	}
	go p.repeat(ctx)
	return p
}

// Stop kills the command, waits for it, and drops its values.
func (p *Probe) Stop() {
	p.stop()
	<-p.stopped
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.readings {
		r.expiry.Stop()
	}
	clear(p.readings)
}

// Values returns the values that are not stale, in order of name.
func (p *Probe) Values() []resmgr.NameValue {
	p.mu.Lock()
	defer p.mu.Unlock()
	var values []resmgr.NameValue
	for _, name := range slices.Sorted(maps.Keys(p.readings)) {
		values = append(values, resmgr.NameValue{Name: name, Value: p.readings[name].value})
	}
	return values
}

func (p *Probe) repeat(ctx context.Context) {
	defer close(p.stopped)
	for ctx.Err() == nil {
		if err := p.runOnce(ctx); err == nil {
			p.complaint = ""
		} else if ctx.Err() == nil {
			p.complain(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(p.interval):
		}
	}
}

func (p *Probe) complain(err error) {
	if err.Error() != p.complaint {
		p.complaint = err.Error()
		p.log.Warn("a dynamic resource command failed", "error", err)
	}
}

func (p *Probe) runOnce(ctx context.Context) error {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	var stderr head
	cmd := exec.Command("/bin/sh", "-c", p.command)
	cmd.Env = append(os.Environ(), "LSF_RESOURCES="+strings.Join(slices.Sorted(maps.Keys(p.wanted)), " "))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may have ended
	defer kill()
	defer context.AfterFunc(ctx, func() { kill(); stdout.Close() })()
	hung := time.AfterFunc(p.patience, func() {
		abandon(fmt.Errorf("it printed no value for %s, and was killed", p.patience))
	})
	defer hung.Stop()

	if err = p.read(stdout, hung); err != nil {
		kill()
	}
	exit := cmd.Wait()
	err = cmp.Or(context.Cause(ctx), err, exit)
	if err != nil && len(stderr) > 0 {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(stderr)))
	}
	return err
}

// read stores each line's values, until the output ends.
func (p *Probe) read(stdout io.Reader, hung *time.Timer) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxLine)
	for ; lines.Scan(); time.Sleep(linePause) {
		values, err := parseLine(lines.Text(), p.wanted)
		if err != nil {
			return err
		}
		if len(values) > 0 {
			hung.Reset(p.patience)
			p.store(values)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it printed a line longer than %d bytes", maxLine)
	}
	return lines.Err()
}

func (p *Probe) store(values []resmgr.NameValue) {
	changed := false
	p.mu.Lock()
	for _, v := range values {
		old, known := p.readings[v.Name]
		if known {
			old.expiry.Stop()
		}
		changed = changed || old.value != v.Value
		p.readings[v.Name] = reading{v.Value, time.Now(), time.AfterFunc(p.patience, func() { p.expire(v.Name) })}
	}
	p.mu.Unlock()
	if changed {
		p.changed()
	}
}

// expire drops a value, unless a later one has replaced it.
func (p *Probe) expire(name string) {
	p.mu.Lock()
	r, known := p.readings[name]
	stale := known && time.Since(r.at) >= p.patience
	if stale {
		delete(p.readings, name)
	}
	p.mu.Unlock()
	if stale {
		p.log.Warn("the value of a dynamic resource is stale, and was dropped", "resource", name)
		p.changed()
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxStderr-len(*h))]...)
	return len(data), nil
}
