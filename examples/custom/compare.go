//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// compare simulates a trace on eight hosts, with and without the strategy.
func compare(ctx context.Context, trace string) error {
	workload, err := simdriver.OpenWorkload(ctx, trace)
	if err == nil {
		workload, err = workload.Spread(8)
	}
	if err != nil {
		return err
	}
	for _, run := range []struct {
		name     string
		scenario simdriver.Scenario
	}{
		{"easy", simdriver.Scenario{Policy: sched.Easy}},
		{bestFit.Name, simdriver.Scenario{Policy: sched.Easy, Strategy: bestFit}},
	} {
		result, err := simdriver.Simulate(ctx, workload, run.scenario)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d jobs wait %s on average\n", run.name, len(result.Jobs), result.Stats().MeanWait.Round(time.Second))
	}
	return nil
}

// writeTrace makes up 2,000 jobs that keep 64 slots busy, in the Standard Workload Format.
func writeTrace(dir string) (path string, err error) {
	random, text, submitted := rand.New(rand.NewPCG(1, 2)), []byte("; MaxProcs: 64\n"), 0
	for id := 1; id <= 2000; id++ {
		slots, seconds := 1<<random.IntN(6), 60<<random.IntN(7)
		submitted += random.IntN(400)
		text = fmt.Appendf(text, "%d %d -1 %d %d -1 -1 %d %d -1 1 1 1 -1 1 -1 -1 -1\n", id, submitted, seconds, slots, slots, 2*seconds)
	}
	path = filepath.Join(dir, "trace.swf")
	return path, os.WriteFile(path, text, 0o600)
}
