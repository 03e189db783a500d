//go:build linux

package controller_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/myxce/xce/sched/controller"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// A controller whose hook sends each job to the queue of its project.
func Example() {
	dir, err := os.MkdirTemp("", "xce")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	err = controller.Run(ctx, controller.Options{
		Dir:    dir,
		Config: "queues: [{name: normal}, {name: chip}]",
		Admit: func(_ context.Context, r *controller.Request) error {
			r.Job.Queue = cmp.Or(r.Job.Queue, r.Job.Project)
			return nil
		},
		Ready: func(ctx context.Context) {
			defer stop()
			cluster, err := client.Dial(ctx, dir)
			if err != nil {
				log.Fatal(err)
			}
			defer cluster.Close()
			receipt, err := cluster.Submit(ctx, wire.Submission{Command: "make", Project: "chip"})
			fmt.Println(receipt.ID, receipt.Queue, err)
		},
	})
	fmt.Println(err)
	// Output:
	// 1 chip <nil>
	// <nil>
}
