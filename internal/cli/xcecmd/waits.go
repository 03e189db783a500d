package xcecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// waitPhrases say what each cause was, beside its name.
var waitPhrases = map[sched.Cause]string{
	"":                            "too brief, or too long ago, for a reason to be kept",
	sched.CauseUnexamined:         "the scheduler had not come to it",
	sched.CauseHeld:               "it was held",
	sched.CauseBeginTime:          "its begin time was ahead",
	sched.CauseDependency:         "its dependency was not met",
	sched.CauseThrottle:           "its array ran as many elements as it may",
	sched.CauseInvalid:            "the configuration did not allow it",
	sched.CauseQueueInactive:      "its queue was inactive",
	sched.CauseWindow:             "a window of its queue was closed",
	sched.CauseLimit:              "a limit was reached",
	sched.CauseSlots:              "other jobs held the slots",
	sched.CauseResource:           "too little of the resource was free",
	sched.CauseReserved:           "what it needed was kept for a job ahead of it",
	sched.CauseHosts:              "no suitable host took jobs",
	sched.CauseBackoff:            "it backed off after a requeue",
	sched.CauseAdvanceReservation: "an advance reservation kept it waiting",
	sched.CauseDelay:              "the only alternatives that hosts could meet were delayed",
	sched.CauseElastic:            "hosts of an elastic pool had yet to start",
	sched.CauseNever:              "no host of the cluster could meet its request",
}

// retrospect tells how a job that has ended spent its time.
func retrospect(ctx context.Context, cluster *client.Client, job wire.Job) (string, error) {
	text := outcome(job.Ref(), job)
	waits, err := cluster.Waits(ctx, job.Ref())
	if errors.Is(err, wire.ErrVersion) {
		return text, nil // an older controller keeps no more
	}
	if err != nil || job.Total == (wire.Totals{}) {
		return text, err
	}
	return text + "\n" + describeRun(job) + "\n" + describeWaits(job.Total.Wait, waits), nil
}

func describeRun(job wire.Job) string {
	if job.Attempt == 0 {
		return "It never started."
	}
	text := fmt.Sprintf("It ran for %s in %s", textui.Duration(job.Total.Run), textui.Count(job.Attempt, "attempt"))
	if job.Total.Suspended >= time.Millisecond {
		text += ", and was suspended for " + textui.Duration(job.Total.Suspended)
	}
	return text + "."
}

func describeWaits(total time.Duration, waits []wire.Wait) string {
	var lines []string
	for _, w := range waits {
		// Each dispatch leaves a moment unexplained, and each change of reason may leave another.
		if w.Time < 100*time.Millisecond && (w.Reason.Cause == "" || w.Time < total/100) {
			continue
		}
		line := fmt.Sprintf("  %7s %3.0f%%  %s: %s", textui.Duration(w.Time), 100*w.Time.Seconds()/max(total, w.Time).Seconds(),
			cmp.Or(w.Reason.String(), "unknown"), waitPhrases[w.Reason.Cause])
		lines = append(lines, strings.TrimSuffix(line, ": "))
	}
	text := "It waited for " + textui.Duration(total)
	if len(lines) == 0 {
		return text + "."
	}
	return text + ":\n" + strings.Join(lines, "\n")
}
