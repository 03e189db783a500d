package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func Example() {
	ctx := context.Background()
	cluster, err := client.Dial(ctx, "/var/lib/xce")
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()

	receipt, err := cluster.Submit(ctx, wire.Submission{
		Command:      "make -j4 test",
		Dir:          "/home/build/chip",
		Env:          os.Environ(),
		Slots:        4,
		Requirements: []string{"span[hosts=1] rusage[mem=8GB]"},
	})
	if err != nil {
		log.Fatal(err)
	}
	job, err := cluster.Wait(ctx, sched.JobRef{ID: receipt.ID})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.State, job.ExitCode)
}

func ExampleDial() {
	_, err := client.Dial(context.Background(), "/no/cluster/here")
	fmt.Println(errors.Is(err, wire.ErrNoCluster))
	// Output: true
}

func ExampleClient_Watch() {
	ctx := context.Background()
	cluster, err := client.Dial(ctx, "/var/lib/xce")
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()

	err = cluster.Watch(ctx, nil, func(event wire.Event) error {
		if event.Host != nil {
			fmt.Println(event.Host.Name, event.Host.Status, event.Host.Values)
		}
		return nil
	})
	fmt.Println("the watch has ended:", err)
}
