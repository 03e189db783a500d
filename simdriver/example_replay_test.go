package simdriver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

const incident = "../examples/incident/recording"

func ExampleVerify() {
	_, err := simdriver.Verify(context.Background(), incident, simdriver.Options{})
	fmt.Println(err)
	// Output: <nil>
}

// This finds the round in which a job started, and looks at the cluster just before it.
func ExampleReplay() {
	r, err := simdriver.OpenReplay(incident, simdriver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	job := sched.JobRef{ID: 4}
	for started := false; !started; {
		step, err := r.Next()
		if err != nil {
			log.Fatal(err)
		}
		for _, d := range step.Decisions {
			started = started || d.Kind == sched.Dispatch && d.Job == job
		}
	}
	if err := r.GotoRound(context.Background(), r.Round()-1); err != nil {
		log.Fatal(err)
	}
	reason, _ := r.Core().Reason(job)
	fmt.Println(reason.Cause)
	// Output: slots
}

func ExampleJobHistory() {
	history, err := simdriver.JobHistory(context.Background(), incident, sched.JobRef{ID: 4}, simdriver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	longest := history.Waits[0]
	fmt.Println("waited for", longest.Reason.Subject, "held by job", longest.Blockers[0].Job.ID)
	// Output: waited for vcs held by job 2
}
