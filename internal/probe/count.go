package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/resmgr"
)

// Query is a command that asks a licence server about some names: resources, or FlexLM's features.
type Query struct {
	Command  string
	Names    []string
	Interval time.Duration
}

// Count is the free amount of a resource, or why that is not known.
type Count struct {
	Resource string
	Free     resmgr.Amount
	// Fault quotes neither the command nor its output, so it may be recorded. The log has those.
	Fault string
}

// WatchCounts runs a command of elim's form until ctx ends. It reports each value, changed or not, though one that
// is merely repeated only twice an interval. It reports a fault as soon as a run has ended without a value.
func WatchCounts(ctx context.Context, q Query, log *slog.Logger, report func([]Count)) {
	w := &countWatcher{
		command: newCommand(q.Command, q.Names, q.Interval, log), report: report,
		wanted: map[string]resmgr.Kind{}, last: map[string]datedCount{},
	}
	for _, name := range q.Names {
		w.wanted[name] = resmgr.KindNumber
	}
	w.repeat(ctx, w.runOnce)
}

type countWatcher struct {
	*command
	wanted map[string]resmgr.Kind
	report func([]Count)
	last   map[string]datedCount
}

type datedCount struct {
	Count
	at time.Time
}

func (w *countWatcher) runOnce(ctx context.Context) error {
	began, printed := time.Now(), map[string]time.Time{}
	err := w.run(ctx, func(stdout io.Reader, alive func()) error {
		return readValues(stdout, w.wanted, func(values []resmgr.NameValue) {
			alive()
			var counts []Count
			for _, v := range values {
				printed[v.Name], counts = time.Now(), append(counts, Count{Resource: v.Name, Free: v.Value.Amount})
			}
			// A command that keeps printing may stop naming one of its resources.
			for _, name := range w.resources {
				if time.Since(cmp.Or(printed[name], began)) > w.patience {
					counts = append(counts, Count{Resource: name, Fault: describeFailure(nil)})
				}
			}
			w.pass(counts)
		})
	})
	var faults []Count
	for _, name := range w.resources {
		if ctx.Err() == nil && (printed[name].IsZero() || errors.Is(err, errHung)) {
			faults = append(faults, Count{Resource: name, Fault: describeFailure(err)})
		}
	}
	w.pass(faults)
	if err == nil && len(faults) > 0 {
		return fmt.Errorf("it printed no value for %s", faults[0].Resource)
	}
	return err
}

func (w *countWatcher) pass(counts []Count) {
	var news []Count
	for _, count := range counts {
		last, known := w.last[count.Resource]
		if !known || last.Count != count || count.Fault == "" && time.Since(last.at) >= w.interval/2 {
			w.last[count.Resource], news = datedCount{count, time.Now()}, append(news, count)
		}
	}
	if len(news) > 0 {
		w.report(news)
	}
}

// describeFailure says why a run gave no value.
func describeFailure(err error) string {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return "its command printed no value for it"
	case errors.Is(err, errHung):
		return "its command hung, and was killed"
	case errors.As(err, &exit):
		return "its command failed (" + exit.String() + ")"
	}
	return "the output of its command cannot be read"
}
