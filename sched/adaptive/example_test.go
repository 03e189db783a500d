package adaptive_test

import (
	"fmt"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
)

func ExampleStrategy() {
	core := sched.New(sched.WithAdaptive(adaptive.Strategy()))
	out, _ := core.Round(sched.Input{Changes: []sched.Change{
		sched.Config{Policy: sched.Adaptive}, sched.Host{Name: "h1", Slots: 1},
		sched.Job{ID: 1, RunLimit: 10 * time.Hour}, sched.Job{ID: 2, RunLimit: time.Minute},
	}})
	fmt.Println(out.Decisions)
	// Output: [DISPATCH 2 h1*1 PEND 1 slots]
}
