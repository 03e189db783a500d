package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestCountsInBracesGiveAJobItsSlots(t *testing.T) {
	for _, c := range []struct {
		requirement  string
		slots, nodes int
		level        version.Level
		want         string
	}{
		{requirement: "1*{} + 8*{}", level: version.Second, want: "9,0 of 0"},
		{requirement: "{2*{}} || {4*{}}", level: version.Second, want: "2,4 of 0"},
		{requirement: "1*{} + {}", slots: 5, level: version.Second, want: "5,0 of 5"},
		{requirement: "{} || {}", level: version.Second, want: "1,0 of 0"},
		{requirement: "1*{} + 8*{}", slots: 1, level: version.Second, want: "add up to 9"},
		{requirement: "1*{} + 8*{}", nodes: 2, level: version.Second, want: "-nnodes cannot go with"},
		{requirement: "1*{} + 8*{}", level: version.Second - 1, want: "until every controller has been upgraded"},
	} {
		request := wire.Submission{Command: "true", Dir: "/", Requirements: []string{c.requirement}, Slots: c.slots, Nodes: c.nodes}
		spec, _, err := Resolve(request, 0, state.Spec{}, Site{Config: &config.Config{}, Level: c.level, Admit: sched.New().Admit})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d,%d of %d", spec.Submission.Slots, spec.Submission.MaxSlots, spec.Request().Slots)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
