package controller

import (
	"testing"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

func TestBracesInAQueueWaitForTheSecondLevel(t *testing.T) {
	for _, c := range []struct {
		requirement string
		level       version.Level
		refused     bool
	}{
		{"1*{} + {span[ptile=4]}", version.Second - 1, true},
		{"{mem>1} || {swp>1}", version.Second - 1, true},
		{"select[hname=='{']", version.Second - 1, false},
		{"1*{} + {span[ptile=4]}", version.Second, false},
	} {
		settings := sched.Config{Queues: []sched.Queue{{Name: "plain"}, {Name: "wide", Requirement: c.requirement}}}
		if err := checkLevel(&settings, c.level); (err != nil) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
