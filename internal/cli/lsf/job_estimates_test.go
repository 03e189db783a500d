package lsf

import (
	"testing"
	"time"

	"github.com/myxce/xce/wire"
)

func TestEstimatesLeaveOutSuspensionsOfThisAttempt(t *testing.T) {
	at := func(minute int) time.Time { return time.Date(2025, 3, 1, 10, minute, 0, 0, time.Local) }
	history := []wire.JobEvent{
		{Time: at(0), State: wire.SystemSuspended}, {Time: at(5), State: wire.Pending},
		{Time: at(10), State: wire.Running}, {Time: at(15), State: wire.UserSuspended}, {Time: at(35), State: wire.Running},
	}
	for _, c := range []struct {
		limit, estimate time.Duration
		want            string
	}{
		{40 * time.Minute, 0, "Mar  1 11:10 L|0:30 L|25.00% L"},
		{40 * time.Minute, time.Hour, "Mar  1 11:10 L|0:30 L|25.00% L"},
		{40 * time.Minute, 20 * time.Minute, "Mar  1 10:50 E|0:10 E|50.00% E"},
		{0, 5 * time.Minute, "Mar  1 10:40 X|0:00 X|100.00% X"},
		{0, 0, "||"},
	} {
		job := newJobRow(wire.Job{
			State: wire.Running, Started: at(10), History: history, RunLimit: c.limit, Options: &wire.Options{RunEstimate: c.estimate},
		})
		job.now = at(40)
		if got := job.finishTime() + "|" + job.timeLeft() + "|" + job.percentComplete(); got != c.want {
			t.Errorf("limit %v, estimate %v: got %q, want %q", c.limit, c.estimate, got, c.want)
		}
	}
}
