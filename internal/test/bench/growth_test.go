//go:build linux

package bench

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	growthSeed     = flag.Uint64("growth.seed", 1, "the seed of the first configuration of BenchmarkGrowth")
	growthCount    = flag.Int("growth.count", 20, "how many configurations BenchmarkGrowth draws")
	growthHosts    = flag.Int("growth.hosts", 40, "the hosts of its smaller farm")
	growthFeatures = flag.String("growth.features", "", `run these in place of a draw, as in "gpus+span,fcfs"; "each" is every feature alone`)
)

// mostGrowth is what ten times the size may cost. A run is cut short at twice that.
const mostGrowth = 15

// BenchmarkGrowth draws configurations, runs each at two sizes, and flags those whose cost grows too fast.
// It shrinks each of those to a set of features that is flagged, but not without any one of them.
func BenchmarkGrowth(b *testing.B) {
	pauseCollector(b)
	if *growthFeatures != "" {
		growthOfNamed(b, *growthFeatures)
		return
	}
	var causes [][]string
	flagged := 0
	for i := range *growthCount {
		seed := *growthSeed + uint64(i)
		names := drawFeatures(seed)
		if !growsTooFast(b, seed, names) {
			continue
		}
		flagged++
		known := slices.IndexFunc(causes, func(cause []string) bool { return containsAll(names, cause) })
		if known < 0 {
			known, causes = len(causes), append(causes, shrink(b, seed, names))
			reportGrowth(b, seed, causes[known])
		}
		fmt.Printf("seed %d is flagged: %s, of which %s is enough\n", seed, joinFeatures(names), joinFeatures(causes[known]))
	}
	work := fmt.Sprintf("Growth: random configurations within %d times", mostGrowth)
	report(b, work, figure{value: float64(*growthCount - flagged)}, "drawn", figure{value: float64(*growthCount)}, "1")
}

// pauseCollector is for a comparison of sizes, of which only the larger would grow its heap enough to be collected.
func pauseCollector(b *testing.B) {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(1<<30)
	b.Cleanup(func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	})
}

func growthOfNamed(b *testing.B, list string) {
	if list == "each" {
		list = "plain," + strings.Join(featureNames(), ",")
	}
	for set := range strings.SplitSeq(list, ",") {
		names := slices.DeleteFunc(strings.Split(set, "+"), func(name string) bool { return name == "plain" })
		if !containsAll(featureNames(), names) {
			b.Fatalf("unknown feature in %q; there are %s", set, strings.Join(featureNames(), ", "))
		}
		reportGrowth(b, *growthSeed, names)
	}
}

func drawFeatures(seed uint64) (names []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	// Some have a few features, so that one cause does not hide the others, and some have most.
	share := []float64{0.1, 0.2, 0.4, 0.7}[random.IntN(4)]
	return slices.DeleteFunc(featureNames(), func(string) bool { return random.Float64() >= share })
}

func containsAll(names, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(names, name) })
}

func joinFeatures(names []string) string {
	if len(names) == 0 {
		return "plain"
	}
	return strings.Join(names, "+")
}

// costs returns the CPU time of the small farm and of the large. The latter is estimated if its run was cut short.
func costs(b *testing.B, seed uint64, names []string) (small, large time.Duration) {
	const smallRuns = 3
	for run := range uint64(smallRuns) {
		small += newTrial(b, seed*smallRuns+run, *growthHosts, names).run(time.Hour) / smallRuns
	}
	return small, newTrial(b, seed*smallRuns, 10**growthHosts, names).run(2 * mostGrowth * small)
}

// growsTooFast measures a near miss again, as it may be noise.
func growsTooFast(b *testing.B, seed uint64, names []string) bool {
	small, large := costs(b, seed, names)
	if large > mostGrowth*small && large < mostGrowth*small*4/3 {
		small, large = costs(b, seed, names)
	}
	return large > mostGrowth*small
}

func reportGrowth(b *testing.B, seed uint64, names []string) {
	small, large := costs(b, seed, names)
	work := fmt.Sprintf("Growth to %d hosts, seed %d: %s", 10**growthHosts, seed, joinFeatures(names))
	report(b, work, milliseconds(large), fmt.Sprint(*growthHosts), milliseconds(small), fmt.Sprint("<= ", mostGrowth))
}

// shrink drops features by halves, then by quarters, and at last one by one.
func shrink(b *testing.B, seed uint64, names []string) []string {
	for size := (len(names) + 1) / 2; size > 0; size /= 2 {
		for i := 0; i < len(names); {
			fewer := slices.Delete(slices.Clone(names), i, min(i+size, len(names)))
			if growsTooFast(b, seed, fewer) {
				names = fewer
			} else {
				i += size
			}
		}
	}
	return names
}
