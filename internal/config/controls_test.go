package config

import (
	"strings"
	"testing"
	"time"
)

func TestJobControls(t *testing.T) {
	c, err := Parse("", []byte("queues: [{name: a, job_controls: {suspend: TSTP, resume: 12, terminate: kill}}, {name: b}]"))
	if err != nil {
		t.Fatal(err)
	}
	want := Controls{Control{Signal: 20}, Control{Signal: 12}, Control{Command: "kill"}, 30 * time.Second}
	if got := c.Queues["a"].Controls; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if a, b := c.Sched.Queues[0].MinLevel, c.Sched.Queues[1].MinLevel; a != 2 || b != 0 {
		t.Errorf("the queues need levels %d and %d", a, b)
	}
	for _, bad := range []string{"SIGNOPE", "0", "65", "-9", "CHKPNT"} {
		_, err := Parse("", []byte("queues: [{name: a, job_controls: {suspend: "+bad+"}}]"))
		if err == nil || !strings.Contains(err.Error(), "is not a signal") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}
