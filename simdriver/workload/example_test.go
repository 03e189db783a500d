package workload_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/myxce/xce/simdriver/workload"
)

func ExampleRead() {
	trace, err := workload.Read(strings.NewReader(`; MaxProcs: 8
1  0 -1 90  4 -1 -1  4 120 -1 1 7 1 -1 1 -1 -1 -1
2 10 -1 60 16 -1 -1 16 120 -1 1 7 1 -1 1 -1 -1 -1
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, job := range trace.Jobs {
		fmt.Println("job", job.ID, "runs on", job.Slots, "slots for", job.Run)
	}
	fmt.Println(trace.Dropped)
	// Output:
	// job 1 runs on 4 slots for 1m30s
	// map[wider than the machine:1]
}
