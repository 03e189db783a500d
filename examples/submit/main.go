// Submit runs an array of jobs on the cluster in $XCE_DIR through the Go client, and prints how each ended.
//
//	XCE_DIR=/var/lib/xce go run ./examples/submit
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Getenv("XCE_DIR")); err != nil {
		log.Fatal(err)
	}
}

func run(dir string) error {
	if dir == "" {
		return errors.New("set XCE_DIR to the directory of a running `xce-controller serve`")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cluster, err := client.Dial(ctx, dir)
	if err != nil {
		return err
	}
	defer cluster.Close()

	// Element 3 fails, to show an exit code.
	receipt, err := cluster.Submit(ctx, wire.Submission{
		Name:    "sweep",
		Array:   []sched.Range{{First: 1, Last: 3, Step: 1}},
		Command: `test "$LSB_JOBINDEX" -lt 3`,
		Env:     os.Environ(),
		Stdout:  os.DevNull,
	})
	if err != nil {
		return err
	}
	array := sched.JobRef{ID: receipt.ID}
	if _, err := cluster.Wait(ctx, array); err != nil {
		return err
	}
	for job, err := range cluster.Jobs(ctx, wire.Filter{Jobs: []sched.JobRef{array}}) {
		if err != nil {
			return err
		}
		fmt.Printf("%s %s, exit code %d\n", job.Ref(), job.State, job.ExitCode)
	}
	return nil
}
