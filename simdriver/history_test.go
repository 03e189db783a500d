package simdriver_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func describeHistory(h simdriver.History) string {
	var parts []string
	for _, e := range h.Events {
		parts = append(parts, fmt.Sprint(e.State, "@", e.Round))
	}
	for _, w := range h.Waits {
		parts = append(parts, fmt.Sprint("| ", w.Reason.Cause, " ", w.Duration))
		for _, b := range w.Blockers {
			parts = append(parts, fmt.Sprint("by ", b.Job, ":", b.Duration))
		}
	}
	return h.Ref.String() + " " + strings.Join(parts, " ")
}

func TestHistorySplitsTheWaitByCause(t *testing.T) {
	night := replaytest.Night(t.TempDir()).Dir
	for _, c := range []struct {
		path string
		id   int64
		want string
	}{
		{night, 1, "1 RUN@1 DONE@3"},
		{night, 3, "3 PEND@2 RUN@3 EXIT@8 | resource 10m0s by 1:10m0s by 2:10m0s"},
		{night, 4, "4 PEND@3 RUN@5 | resource 3m0s by 3:3m0s by 2:3m0s | unrecorded 2m0s"},
		{filepath.Join(night, "00000002.xrec"), 3, "3 RUN@3 EXIT@8 | unrecorded 10m0s"},
		{withGap(t), 1, "1 RUN@1 UNKWN@3"},
	} {
		h, err := simdriver.JobHistory(t.Context(), c.path, sched.JobRef{ID: c.id}, simdriver.Options{})
		if got := describeHistory(h); err != nil || got != c.want {
			t.Errorf("got  %s, %v\nwant %s", got, err, c.want)
		}
	}
	if h, err := simdriver.JobHistory(t.Context(), night, sched.JobRef{ID: 5}, simdriver.Options{}); err != nil || h.Ref.Index != 8 {
		t.Errorf("an array stands for %s, %v; want its last element", h.Ref, err)
	}
	for _, job := range []sched.JobRef{{ID: 99}, {ID: 5, Index: 9}, {ID: 1, Index: 1}} {
		if _, err := simdriver.JobHistory(t.Context(), night, job, simdriver.Options{}); !errors.Is(err, simdriver.ErrNoJob) {
			t.Errorf("job %s: %v", job, err)
		}
	}
}

func TestTheCausesAddUpToTheWholeWait(t *testing.T) {
	forRecordings(t, func(t *rapid.T, live *replaytest.Run) {
		jobs := live.Accounts[len(live.Accounts)-1].Jobs
		if len(jobs) == 0 {
			return
		}
		job := rapid.SampledFrom(jobs).Draw(t, "job")
		h, err := simdriver.JobHistory(t.Context(), live.Dir, job.Ref, simdriver.Options{Strategy: live.Strategy})
		if err != nil {
			t.Fatal(err)
		}
		want := time.Duration(h.Until - job.Job.Submitted)
		if len(job.Allocation.Hosts) > 0 {
			want = time.Duration(job.Started - job.Job.Submitted)
		} else if job.State != "PEND" {
			return
		}
		for _, w := range h.Waits {
			if !w.Suspended {
				want -= w.Duration
			}
		}
		if want != 0 {
			t.Fatalf("%s is not accounted for in %s", want, describeHistory(h))
		}
	})
}
