package lsf

import (
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/wire"
)

func TestLengthsOfTimeInBothForms(t *testing.T) {
	start := time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
	job := newJobRow(wire.Job{
		State: wire.Running, Submitted: start.Add(-61900 * time.Millisecond), Started: start,
		RunLimit: 120 * time.Hour, CPUTime: 200 * time.Millisecond, Options: &wire.Options{WarningTime: 90 * time.Second},
	})
	job.now = start.Add(time.Hour + 2700*time.Millisecond)
	f, err := jobListing.parseFormat("pend_time run_time cpu_used runtimelimit cpulimit ertime warn_time time_left")
	if err != nil {
		t.Fatal(err)
	}
	check := func(want string) {
		t.Helper()
		var cells []string
		for _, c := range f.columns {
			cells = append(cells, c.text(job))
		}
		if got := strings.Join(cells, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check("61|3602 second(s)|0.2 second(s)|7200.0|||1.5|118:59 L")
	f.useHMS()
	check("00:01:01|01:00:02|00:00:01|120:00:00|||00:01:30|118:59:58 L")
}
