//go:build linux

package simtest

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/simdriver"
)

var (
	faultCount  = flag.Int("faults", 6000, "run episodes until this many faults have struck")
	seed        = flag.Uint64("seed", 1, "picks the clusters, workloads and faults")
	onlyEpisode = flag.Int("episode", 0, "run this episode of the seed alone")
	keepGoing   = flag.Bool("keep-going", false, "go on after an episode has failed")
	verbose     = flag.Bool("debug", false, "add raft's and the daemons' debugging lines to a failed episode's log")
)

const (
	// stormTime is how long an episode's faults go on.
	stormTime = 20 * time.Second
	// storyGap is the longest time between stories, in a cluster of one worker.
	storyGap = 2 * time.Second
)

func TestFaults(t *testing.T) {
	r := &run{seed: *seed, injected: map[string]int{}}
	// The heap is small and most of it is buffers that die young.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var lanes sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		lanes.Go(func() {
			for n := r.next(t); n > 0; n = r.next(t) {
				t.Run(fmt.Sprint("episode ", n), func(t *testing.T) { r.episode(t, n) })
			}
		})
	}
	lanes.Wait()
	t.Logf("seed %d: %d episodes, %d faults, %d submissions, %d processes, %d rounds verified",
		r.seed, r.episodes, r.faults, r.tickets, r.processes, r.rounds)
	for _, name := range slices.Sorted(maps.Keys(r.injected)) {
		t.Logf("%7d %s", r.injected[name], name)
	}
}

// A run is the tally of a seed's episodes.
type run struct {
	seed uint64

	mu                        sync.Mutex
	episodes, faults, tickets int
	processes, rounds         int64
	injected                  map[string]int
}

// next returns the number of the next episode, or 0 if there is to be none.
func (r *run) next(t *testing.T) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.Failed() && !*keepGoing || r.faults >= *faultCount || *onlyEpisode > 0 && r.episodes > 0 {
		return 0
	}
	r.episodes++
	return max(r.episodes, *onlyEpisode)
}

func (r *run) episode(t *testing.T, n int) {
	dir := memoryDir(t)
	var w *world
	defer func() {
		if t.Failed() && w != nil {
			t.Logf("to try it again: -seed %d -episode %d -count 20; its log is %s", r.seed, n, w.saveDiary(t))
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, dir, rand.New(rand.NewPCG(r.seed, uint64(n))))
		defer w.end()
		if w.found() {
			w.storm()
			w.settle()
		}
	})
	rounds := w.verifyRecordings(t)
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, count := range w.injected {
		r.injected[name] += count
		r.faults += count
	}
	r.tickets, r.processes, r.rounds = r.tickets+len(w.ledger.tickets), r.processes+w.ledger.processes, r.rounds+rounds
}

// storm runs stories under faults, and returns when all are told and the last fault is over.
// Each episode leaves out some kinds of both, so that no kind can hide what another would show.
func (w *world) storm() {
	told, deck := someOf(w.random, stories), []fault(nil)
	for _, f := range someOf(w.random, faults) {
		deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
	}
	faultGap := pick(w.random, 30*time.Millisecond, 100*time.Millisecond, 300*time.Millisecond)
	end := time.Now().Add(stormTime)
	var users sync.WaitGroup
	random, logins := w.newRandom(), slices.Clone(w.machines)
	users.Go(func() {
		for time.Now().Before(end) {
			s, m, own := pick(random, told...), pick(random, logins...), rand.New(rand.NewPCG(random.Uint64(), 0))
			users.Go(func() { s.run(m, own) })
			time.Sleep(upTo(random, storyGap) / time.Duration(len(w.workers)))
		}
	})
	for time.Now().Before(end) {
		time.Sleep(upTo(w.random, faultGap))
		w.inject(pick(w.random, deck...))
	}
	w.mu.Lock()
	for _, m := range w.machines {
		if m.daemon != nil {
			m.daemon.trap = nil
		}
	}
	w.calm = true
	w.mu.Unlock()
	w.note("the storm is over")
	time.Sleep(longestFault)
	users.Wait()
}

// someOf leaves out about a third of a list, but never all.
func someOf[T any](random *rand.Rand, all []T) []T {
	some := slices.DeleteFunc(slices.Clone(all), func(T) bool { return random.IntN(3) == 0 })
	return append(some, pick(random, all...))
}

// settle demands that the cluster finishes its work and becomes whole by itself, and then audits it.
func (w *world) settle() {
	if w.await("every job to end", w.checkIdle) && w.await("the pool to empty", w.checkScaledDown) &&
		w.await("the cluster to be whole", w.checkWhole) {
		w.await("a listing", w.auditJobs)
		w.tryRival()
	}
}

func (w *world) verifyRecordings(t *testing.T) (rounds int64) {
	for _, m := range w.controllers {
		dir := controller.RecordingDir(m.dir)
		if segments, _ := filepath.Glob(filepath.Join(dir, "*.xrec")); len(segments) == 0 {
			continue // it has never led
		}
		verified, err := simdriver.Verify(t.Context(), dir, simdriver.Options{})
		if err != nil {
			t.Errorf("the recording of %s: %v", m.name, err)
		}
		rounds += verified.Rounds
	}
	if rounds == 0 {
		t.Error("no round was recorded")
	}
	return rounds
}

// memoryDir prefers a file system whose own syncs cost nothing.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "xce-simtest-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (w *world) saveDiary(t *testing.T) (path string) {
	var text bytes.Buffer
	w.diary.print(&text)
	file, err := os.CreateTemp("", "xce-simtest-*.log")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := text.WriteTo(file); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}
