package mail

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/state"
)

const (
	// maxWaiting bounds the messages that wait for the command, which sends one at a time.
	maxWaiting = 50_000
	// maxWaitingOfUser keeps one user's array from crowding out the mail of others.
	maxWaitingOfUser = 5_000
	timeout          = 30 * time.Second
	// maxComplaint is how much of the command's errors is logged.
	maxComplaint = 512
)

// Outbox sends each message at most once, so that no mail program can hold up a job or fill the memory.
type Outbox struct {
	config func() *config.Config
	log    *slog.Logger
	wake   chan struct{}

	mu      sync.Mutex
	waiting []state.Job
	ofUser  map[string]int
	dropped int
}

// NewOutbox returns an outbox that reads the configuration afresh for each message.
func NewOutbox(settings func() *config.Config, log *slog.Logger) *Outbox {
	return &Outbox{config: settings, log: log, ofUser: map[string]int{}, wake: make(chan struct{}, 1)}
}

// Notice queues the mail, if any, that an effect calls for. It never waits.
func (o *Outbox) Notice(effect *state.JobEffect) {
	options := effect.Job.Options()
	if options == nil || !Wanted(options, effect.Job.State, effect.Order == state.OrderStart) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	user := effect.Job.User()
	if len(o.waiting) == maxWaiting || o.ofUser[user] == maxWaitingOfUser {
		o.dropped++
		return
	}
	o.waiting = append(o.waiting, effect.Job)
	o.ofUser[user]++
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// Run sends mail until ctx ends.
func (o *Outbox) Run(ctx context.Context) {
	for ctx.Err() == nil {
		job, found := o.take()
		if !found {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
		} else if err := o.send(ctx, job); err != nil {
			o.log.Warn("cannot send a job's mail", "job", job.Ref, "error", err)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if unsent := len(o.waiting) + o.dropped; unsent > 0 {
		o.log.Warn("mail was not sent, as this controller stopped leading", "messages", unsent)
	}
}

func (o *Outbox) take() (job state.Job, found bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped > 0 {
		o.log.Warn("mail was dropped, as too much waited", "messages", o.dropped)
		o.dropped = 0
	}
	if len(o.waiting) == 0 {
		o.waiting = nil
		clear(o.ofUser)
		return job, false
	}
	job, o.waiting = o.waiting[0], o.waiting[1:]
	o.ofUser[job.User()]--
	return job, true
}

func (o *Outbox) send(ctx context.Context, job state.Job) error {
	settings, info := o.config(), job.Info(false)
	site := settings.Jobs.Mail
	if site.Command == "" {
		return errors.New("the configuration no longer has a mail command")
	}
	to, err := Recipients(site, job.Options().MailTo, info.User, info.SubmitHost)
	if err != nil {
		return err
	}
	// The arguments are in LSF's order, which sites' own mail programs count on.
	return run(ctx, site.Command, append([]string{"-F", "XCE", "-f", site.From}, to...), compose(info, settings.Cluster, site.From, to))
}

func run(ctx context.Context, line string, args []string, message string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the command took more than %s", timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", line + ` "$@"`, "sh"}, args...)...)
	var complaint head
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(message), &complaint, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // sendmail may leave a child to deliver
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(complaint)))
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxComplaint-len(*h))]...)
	return len(data), nil
}
