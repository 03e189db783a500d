// Importer uses XCE's libraries from another module.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
	"github.com/myxce/xce/workermgr"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	table := must(workermgr.New(workermgr.Config{Catalog: must(resmgr.NewCatalog())}, workermgr.Options{}))
	host := must(table.Preview(workermgr.Worker{Name: "h1", Attributes: workermgr.Attributes{CPUs: 1}}))
	out := must(sched.New().Round(sched.Input{Now: 1, Changes: []sched.Change{
		sched.Host{Name: host.Name, Slots: host.Slots, Values: host.Values},
		sched.Job{ID: 1, Queue: "normal", Slots: 1},
		sched.Job{ID: 2, Queue: "normal", Slots: 1},
	}}))
	fmt.Println("live:", out.Decisions[0].Kind, out.Decisions[1].Kind)

	job := workload.Job{Slots: 1, Run: time.Minute}
	trace := &workload.Trace{Hosts: []workload.Host{{Name: "h1", Slots: 1}}, Jobs: []workload.Job{job, job}}
	result := must(simdriver.Simulate(context.Background(), simdriver.NewWorkload(trace), simdriver.Scenario{}))
	fmt.Println("simulated:", result.Stats().MaxWait)
}
