package simdriver_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
)

// Job 3 fits beside job 1 and ends before job 2 could start, so only backfilling lets it go first.
func ExampleSimulate() {
	trace, err := workload.Read(strings.NewReader(`; MaxProcs: 4
1 0 -1 600 2 -1 -1 2 600 -1 1 1 1 -1 1 -1 -1 -1
2 0 -1 300 4 -1 -1 4 300 -1 1 1 1 -1 1 -1 -1 -1
3 0 -1 120 2 -1 -1 2 120 -1 1 1 1 -1 1 -1 -1 -1
`))
	if err != nil {
		log.Fatal(err)
	}
	jobs := simdriver.NewWorkload(trace)
	for _, policy := range []sched.Policy{sched.FCFS, sched.Easy} {
		result, err := simdriver.Simulate(context.Background(), jobs, simdriver.Scenario{Policy: policy})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(policy, "mean wait:", result.Stats().MeanWait)
	}
	// Output:
	// fcfs mean wait: 8m20s
	// easy mean wait: 3m20s
}
