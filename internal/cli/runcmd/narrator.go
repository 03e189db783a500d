package runcmd

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/myxce/xce/internal/cli/progress"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// maxNarrated is the most jobs and elements whose starts and ends get a line each. More get a bar.
const maxNarrated = 100

// narrator shows a run's progress.
type narrator struct {
	stop func()

	mu           sync.Mutex
	out          io.Writer
	bar          *progress.Bar
	ended, total int
}

// startNarrator returns once it is sure to see every later event.
func startNarrator(ctx context.Context, cluster *client.Client, out io.Writer, scripts []script) *narrator {
	n := &narrator{out: out, bar: progress.New(out, "jobs ended")}
	for _, s := range scripts {
		indices, _ := sched.ExpandRanges(s.Array) // the controller has checked them
		n.total += max(len(indices), 1)
	}
	ctx, cancel := context.WithCancel(ctx)
	ready, watching := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer watching()
		_ = cluster.Watch(ctx, func() error { watching(); return nil }, n.show) // the jobs run as well unwatched
	}()
	n.stop = func() {
		cancel()
		<-done
		n.bar.Close()
	}
	<-ready.Done()
	return n
}

func (n *narrator) show(event wire.Event) error {
	switch job := event.Job; {
	case job == nil || job.State == wire.Pending:
	case n.total <= maxNarrated:
		n.say("%s job %s (%s) %s", event.Time.Format(time.TimeOnly), job.Ref(), job.Name, job.State)
	case job.State.Ended():
		n.mu.Lock()
		defer n.mu.Unlock()
		n.ended++
		n.bar.Set(n.ended, n.total)
	}
	return nil
}

// say prints one line, made safe for a terminal.
func (n *narrator) say(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.bar.Close()
	fmt.Fprintln(n.out, textui.Safe(fmt.Sprintf(format, args...)))
}
