package faulttest

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/test/ledger"
	"github.com/myxce/xce/wire"
)

var (
	faultCount = flag.Int("faults", 16, "the number of faults to inject")
	faultSeed  = flag.Uint64("seed", 1, "the seed of the faults and of the workload")
)

// A node is a worker with its connection to the controller.
type node struct {
	*clustertest.Worker
	cable *cable
	// crashes are the times at which the whole machine went down.
	crashes []time.Time
}

type saboteur struct {
	t       *testing.T
	cluster *clustertest.Cluster
	nodes   []*node
	random  *rand.Rand
}

var faults = []struct {
	name   string
	inject func(*saboteur)
}{
	{"controller killed", (*saboteur).killController},
	{"agent killed", (*saboteur).killAgent},
	{"connections cut", (*saboteur).cutConnections},
	{"disk failed", (*saboteur).failDisk},
	{"controller killed on a failing disk", (*saboteur).killOnFailingDisk},
	{"controller and agent killed", (*saboteur).killBoth},
	{"host silent", (*saboteur).silenceHost},
	{"machine crashed", (*saboteur).crashMachine},
}

func TestFaults(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{Config: ledger.Config + "host_timeout: 1500ms\n", NoWorker: true})
	s := &saboteur{t: t, cluster: c, random: rand.New(rand.NewPCG(*faultSeed, 0))}
	for _, name := range []string{"h1", "h2", "h3"} {
		link := newCable(t, filepath.Join(clustertest.TempDir(t), "cable"), c.Socket())
		s.nodes = append(s.nodes, &node{Worker: clustertest.StartWorker(t, name, "--join", link.address), cable: link})
		c.AwaitHost(name, "")
	}
	relayed := clustertest.Connect(t, s.nodes[0].Process, s.nodes[0].Dir)
	w := ledger.Start(t, *faultSeed, c.Client, c.Client, relayed)

	counts := map[string]int{}
	var order []int
	for range *faultCount {
		if len(order) == 0 {
			order = s.random.Perm(len(faults))
		}
		// Some faults strike while the cluster is still recovering from the last.
		if s.random.IntN(4) > 0 {
			w.AwaitProgress(4)
		}
		s.pause()
		fault := faults[order[0]]
		fault.inject(s)
		counts[fault.name]++
		order = order[1:]
	}
	t.Logf("seed %d, %d faults: %v", *faultSeed, *faultCount, counts)
	w.AwaitProgress(1)
	w.Audit(c.Client, s.crashedUnder)
	c.Verify()
}

// pause lets a random moment come.
func (s *saboteur) pause() { time.Sleep(time.Duration(s.random.IntN(250_000)) * time.Microsecond) }

func (s *saboteur) anyNode() *node { return s.nodes[s.random.IntN(len(s.nodes))] }

// whileDead kills a daemon, and starts it again after during.
func (s *saboteur) whileDead(p *clustertest.Process, during func()) {
	if !p.Running() {
		s.t.Fatalf("%v exited by itself", p.Args)
	}
	p.Kill()
	during()
	p.Start()
}

func (s *saboteur) killController() { s.whileDead(s.cluster.Controller, s.pause) }

func (s *saboteur) killAgent() { s.whileDead(s.anyNode().Process, s.pause) }

func (s *saboteur) killBoth() { s.whileDead(s.cluster.Controller, s.killAgent) }

func (s *saboteur) cutConnections() {
	link := s.anyNode().cable
	link.stalled(func() { s.pause(); link.cut() })
}

func (s *saboteur) silenceHost() {
	n := s.anyNode()
	s.cluster.AwaitHost(n.Name, "")
	n.cable.stalled(func() { s.cluster.AwaitHost(n.Name, "unavail"); s.pause() })
}

func (s *saboteur) crashMachine() {
	n := s.anyNode()
	n.crashes = append(n.crashes, time.Now())
	s.whileDead(n.Process, func() { must(s.t, agent.KillAll(n.Dir)) })
}

// crashedUnder reports whether a job's machine crashed between its dispatch and the report of its end.
func (s *saboteur) crashedUnder(job wire.Job) bool {
	// A dispatch may be decided just after the crash, before the controller has noticed.
	const unnoticed = 5 * time.Second
	n := s.nodes[slices.IndexFunc(s.nodes, func(n *node) bool { return n.Name == job.Allocation.Hosts[0].Host })]
	return slices.ContainsFunc(n.crashes, func(at time.Time) bool { return job.Started.Before(at.Add(unnoticed)) && job.Ended.After(at) })
}

// limitFiles makes the kernel fail the controller's writes beyond an offset, to any file.
func (s *saboteur) limitFiles(offset uint64) {
	limit := unix.Rlimit{Cur: offset, Max: unix.RLIM_INFINITY}
	must(s.t, unix.Prlimit(s.cluster.Controller.PID(), unix.RLIMIT_FSIZE, &limit, nil))
}

// breakDisk waits until the controller is up, since one that cannot write at all rightly fails to start.
func (s *saboteur) breakDisk() {
	s.cluster.Hosts()
	s.limitFiles(uint64(s.random.IntN(2) * s.random.IntN(64<<10)))
	s.pause()
	s.pause()
}

func (s *saboteur) failDisk() {
	s.breakDisk()
	s.limitFiles(unix.RLIM_INFINITY)
}

func (s *saboteur) killOnFailingDisk() {
	s.breakDisk()
	s.killController()
}
