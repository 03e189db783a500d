package simdriver_test

import (
	"testing"
	"time"

	"github.com/myxce/xce/sched"
)

func TestAWhatIfAppliesItsOwnProfiles(t *testing.T) {
	recorded := sched.Config{Applications: []sched.Application{{Name: "base", Default: true}, {Name: "sim", DefaultRunLimit: time.Hour}}}
	run := newScriptedRun(t, t.TempDir(), recorded, sched.Host{Name: "h1", Slots: 4}).record(1)
	run.at(10, run.admitted(sched.Job{ID: 1}), run.admitted(sched.Job{ID: 2, Application: "sim"}))
	run.at(30, run.done(1), run.done(2))
	seen, result := lastSeen(t, run.workload(), func(cfg sched.Config) sched.Config {
		cfg.Applications = []sched.Application{{Name: "other", Default: true}, {Name: "sim", DefaultRunLimit: 5 * time.Second}}
		return cfg
	})
	wantFates(t, result, map[string]string{"1": "10-30", "2": "10-15"})
	if got := seen[1].Job.Application; got != "other" {
		t.Errorf("the job that named no profile has %q", got)
	}
}
