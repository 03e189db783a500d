//go:build linux

// Custom is a whole cluster in one process: a durable controller and two workers, with a scheduling strategy, an
// admission hook and an executor of its own. It preempts a job, verifies its recording, and compares its strategy
// with the built-in one on a trace.
//
//	go run .                  all of that, in a temporary directory
//	go run . -trace FILE.swf  the same with another trace
//	go run . -serve DIR       only the cluster, until Ctrl-C; try XCE_DIR=DIR bsub -P demo hostname
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/myxce/xce/sched/controller"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/workermgr/worker"
)

const config = `
kill_grace: 1s
hosts:
  - {match: small, slots: 2}
  - {match: large, slots: 4}
queues:
  - {name: normal, default: true, priority: 10}
  - {name: urgent, priority: 20, preempts: [normal]}
`

func main() {
	serve, trace := flag.String("serve", "", "only run the cluster, in `DIR`"), flag.String("trace", "", "an SWF `FILE`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *serve != "" {
		err = runCluster(ctx, *serve, func(ctx context.Context) error {
			fmt.Println("serving in", *serve)
			<-ctx.Done()
			return nil
		})
	} else {
		err = demonstrate(ctx, *trace)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func demonstrate(ctx context.Context, trace string) error {
	dir, err := os.MkdirTemp("", "xce-custom-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := runCluster(ctx, dir, func(ctx context.Context) error { return submitJobs(ctx, dir) }); err != nil {
		return err
	}
	if _, err := simdriver.Verify(ctx, filepath.Join(dir, "recording"), simdriver.Options{Strategy: bestFit}); err != nil {
		return err
	}
	fmt.Println("the recording verifies under", bestFit.Name)
	if trace == "" {
		if trace, err = writeTrace(dir); err != nil {
			return err
		}
	}
	return compare(ctx, trace)
}

// runCluster runs a controller and two workers until use returns, or one of them fails.
func runCluster(ctx context.Context, dir string, use func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var first sync.Once
	var failure error
	end := func(err error) {
		first.Do(func() { failure = err })
		stop()
	}
	err := controller.Run(ctx, controller.Options{
		Dir: dir, Config: config, Strategy: bestFit, Admit: requireProject,
		Ready: func(ctx context.Context) {
			var workers sync.WaitGroup
			for _, name := range []string{"small", "large"} {
				workers.Go(func() {
					end(worker.Run(ctx, worker.Options{Join: dir, Name: name, Executor: &executor{}, KillOnExit: true}))
				})
			}
			end(use(ctx))
			workers.Wait()
		},
	})
	return cmp.Or(err, failure)
}
