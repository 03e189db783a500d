package recordingsize

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestLoadReportsAreCountedApart(t *testing.T) {
	measure := func(reports int64) Sizes {
		live := replaytest.New(t.TempDir())
		live.Round(time.Second, sched.Job{})
		for n := range reports {
			live.Round(time.Second, sched.Load{Host: "h1", Values: []resmgr.NameValue{{Name: "mem", Value: resmgr.Int(n)}}})
		}
		live.Close()
		sizes, err := Measure(live.Dir)
		if err != nil {
			t.Fatal(err)
		}
		return sizes
	}
	quiet, loaded := measure(0), measure(10)
	if quiet.LoadReports != 0 || loaded.LoadReports < 100 || quiet.Rounds <= 0 || loaded.Rounds != quiet.Rounds || loaded.Checkpoints != quiet.Checkpoints {
		t.Errorf("without load reports %+v, and with them %+v", quiet, loaded)
	}
}
