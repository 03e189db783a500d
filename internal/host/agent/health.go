//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// maxComplaint is how much of a health command's output is kept.
const maxComplaint = 200

// healthCheck runs the site's health command. It goes on through an outage.
type healthCheck struct {
	host    string
	log     *slog.Logger
	changed chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	spec   agentproto.HealthCheck
	stop   context.CancelFunc
	latest agentproto.Health
}

func newHealthCheck(host string, log *slog.Logger) *healthCheck {
	return &healthCheck{host: host, log: log, changed: make(chan struct{}, 1), stop: func() {}}
}

// configure keeps the last command's result until the next has one.
func (h *healthCheck) configure(spec agentproto.HealthCheck) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if spec == h.spec {
		return
	}
	h.stop()
	h.spec = spec
	if spec.Command == "" {
		h.latest = agentproto.Health{}
		notify(h.changed)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	h.stop = stop
	h.running.Go(func() {
		for ctx.Err() == nil {
			h.runOnce(ctx, spec)
			sleep(ctx, spec.Interval)
		}
	})
}

func (h *healthCheck) close() {
	h.configure(agentproto.HealthCheck{})
	waitBriefly(h.running.Wait)
}

func (h *healthCheck) result() agentproto.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

// runOnce returns only when the command has gone, so that those on a dead mount do not pile up.
func (h *healthCheck) runOnce(ctx context.Context, spec agentproto.HealthCheck) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	overdue := time.AfterFunc(spec.Timeout, func() {
		h.set(ctx, fmt.Sprintf("its health command ran for more than %s", spec.Timeout))
		cancel()
	})
	var output firstBytes
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", spec.Command)
	cmd.Env = append(os.Environ(), "XCE_HOST="+h.host)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	switch complaint := strings.Join(strings.Fields(strings.ToValidUTF8(string(output), "")), " "); {
	case !overdue.Stop():
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		h.set(ctx, "")
	default:
		h.set(ctx, "its health command failed: "+cmp.Or(complaint, err.Error()))
	}
}

func (h *healthCheck) set(ctx context.Context, fault string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	switch was := h.latest.Fault; {
	case fault != "" && was == "":
		h.log.Error("the host takes no jobs", "cause", fault)
	case fault == "" && was != "":
		h.log.Info("the health command passes again")
	}
	h.latest = agentproto.Health{Fault: fault, Checked: true}
	notify(h.changed)
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), maxComplaint-len(*b))]...)
	return len(data), nil
}

// healthReporter joins the supervisor's word on the host with the health command's, for one session.
type healthReporter struct {
	check      *healthCheck
	controller *agentproto.ControllerConn

	mu               sync.Mutex
	supervisor, sent agentproto.Health
}

// join returns the health for a Join.
func (r *healthReporter) join(supervisor agentproto.Health) agentproto.Health {
	r.supervisor = supervisor
	r.sent = r.merge()
	return r.sent
}

func (r *healthReporter) merge() agentproto.Health {
	health := r.check.result()
	health.Fault = cmp.Or(r.supervisor.Fault, health.Fault)
	return health
}

// update tells the controller of any change. supervisor is nil unless that has news.
func (r *healthReporter) update(supervisor *agentproto.Health) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if supervisor != nil {
		r.supervisor = *supervisor
	}
	if health := r.merge(); health != r.sent {
		r.sent = health
		r.controller.Send(agentproto.Report{Health: &health})
	}
}
