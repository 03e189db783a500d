package faulttest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/test/ledger"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

var failoverLimit = flag.Duration("failover-limit", 0, "fail if service takes longer than this to resume; it needs a quiet machine")

// A namespace is a private network stack. It has no name, and goes with the process that holds it.
type namespace struct {
	holder string
}

func newNamespace(t *testing.T) namespace {
	p := clustertest.StartProcess(t, "unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity")
	p.AwaitLog("ready")
	return namespace{strconv.Itoa(p.PID())}
}

func (n namespace) command(args ...string) []string {
	return append([]string{"nsenter", "--target", n.holder, "--net"}, args...)
}

func (n namespace) ip(lines ...string) error {
	args := n.command("ip", "-batch", "-")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", lines, err, out)
	}
	return nil
}

// A machine is a daemon in a namespace of its own, plugged into the hub's bridge by port.
type machine struct {
	*clustertest.Process
	namespace
	port, address, dir string
	client             *client.Client
}

type site struct {
	t                    *testing.T
	hub                  namespace
	controllers, workers []*machine
}

func newSite(t *testing.T) *site {
	if out, err := exec.Command("unshare", "--net", "ip", "link", "add", "hub", "type", "bridge").CombinedOutput(); err != nil {
		t.Skipf("needs root, network namespaces with bridges, util-linux and iproute2: %v: %s", err, out)
	}
	s := &site{t: t, hub: newNamespace(t)}
	must(t, s.hub.ip("link add hub type bridge", "link set hub up"))
	return s
}

func (s *site) newMachine() *machine {
	n := len(s.controllers) + len(s.workers) + 1
	ip := fmt.Sprint("10.0.0.", n)
	m := &machine{
		namespace: newNamespace(s.t), port: fmt.Sprint("port", n), address: ip + ":7700",
		dir: filepath.Join(clustertest.TempDir(s.t), "xce"),
	}
	must(s.t, s.hub.ip("link add "+m.port+" type veth peer name eth0 netns "+m.holder, "link set "+m.port+" master hub up"))
	must(s.t, m.ip("link set lo up", "address add "+ip+"/24 dev eth0", "link set eth0 up"))
	return m
}

func (m *machine) run(t *testing.T, program string, args ...string) {
	m.Process = clustertest.StartProcess(t, m.command(slices.Concat([]string{clustertest.Binary(t, program)}, args, []string{"--dir", m.dir})...)...)
	m.client = clustertest.Connect(t, m.Process, m.dir)
}

func (s *site) addController(args ...string) *machine {
	m := s.newMachine()
	m.run(s.t, "xce-controller", append([]string{"serve", "--no-worker", "--listen", m.address}, args...)...)
	s.controllers = append(s.controllers, m)
	clustertest.Eventually(s.t, "the controller to join", func() bool {
		peers := s.peers(m)
		return len(peers) == len(s.controllers) && !slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Joining })
	})
	return m
}

func (s *site) addWorker(token string) *machine {
	var addresses []string
	for _, c := range s.controllers {
		addresses = append(addresses, c.address)
	}
	m := s.newMachine()
	clustertest.KillJobsAtEnd(s.t, m.dir)
	m.run(s.t, "xce-worker", "--name", "h"+m.port, "--join", strings.Join(addresses, ","), "--token", token)
	s.workers = append(s.workers, m)
	return m
}

func (s *site) peers(from *machine) []wire.Peer {
	peers, err := from.client.Peers(s.t.Context())
	must(s.t, err)
	return peers
}

func (s *site) leader() *machine {
	peers := s.peers(s.workers[0])
	leader := peers[slices.IndexFunc(peers, func(p wire.Peer) bool { return p.Leader })]
	return s.controllers[slices.IndexFunc(s.controllers, func(m *machine) bool { return m.address == leader.Address })]
}

// timeRecovery measures how long it takes until a job submitted on each worker has run there.
func (s *site) timeRecovery(w *ledger.Workload, fault string) {
	began := time.Now()
	var probes sync.WaitGroup
	for _, m := range s.workers {
		probes.Go(func() {
			k := ledger.Ticket{Elements: 1}
			job := w.Job(fault+"-"+m.port, k, 0)
			job.Queue, job.Hosts = "first", []string{"h" + m.port}
			ref, err := w.Send(m.client, k, job)
			if err == nil {
				_, err = m.client.Wait(s.t.Context(), ref)
			}
			if err != nil {
				s.t.Errorf("with the leader %s: %v", fault, err)
			}
		})
	}
	probes.Wait()
	checkRecoveryTime(s.t, fault, time.Since(began))
}

func checkRecoveryTime(t *testing.T, fault string, took time.Duration) {
	t.Logf("with the leader %s, every worker had accepted and run a new job after %s", fault, took.Round(time.Millisecond))
	if *failoverLimit > 0 && took > *failoverLimit {
		t.Errorf("that is over the limit of %s", *failoverLimit)
	}
}

func TestFailover(t *testing.T) {
	s := newSite(t)
	configFile := filepath.Join(clustertest.TempDir(t), "xce.yaml")
	queues := "queues: [{name: normal, priority: 1, default: true}, {name: first, priority: 2}]\n"
	must(t, os.WriteFile(configFile, []byte(ledger.Config+queues), 0o644))
	first := s.addController("--config", configFile)
	for range 2 {
		s.addController("--config", configFile, "--join", first.address, "--token", output(t, "xce-controller", "token", "--dir", first.dir, "--controller"))
	}
	var clients []*client.Client
	for range 3 {
		clients = append(clients, s.addWorker(output(t, "xce-controller", "token", "--dir", first.dir)).client)
	}
	w := ledger.Start(t, *faultSeed, clients...)
	w.AwaitProgress(20)

	killed := s.leader()
	killed.Kill()
	s.timeRecovery(w, "killed")
	killed.Start()
	s.peers(killed) // it answers once it follows the new leader
	w.AwaitProgress(20)

	// Off the bridge, its packets vanish, and no connection is closed.
	isolated := s.leader()
	must(t, s.hub.ip("link set "+isolated.port+" nomaster"))
	s.timeRecovery(w, "partitioned")
	w.AwaitProgress(20)
	must(t, s.hub.ip("link set "+isolated.port+" master hub"))

	w.Audit(isolated.client, func(wire.Job) bool { return false })
	for _, m := range s.controllers {
		m.Stop()
		if segments, _ := filepath.Glob(filepath.Join(m.dir, "recording", "*")); len(segments) > 0 {
			output(t, "xce-sim", "verify", filepath.Join(m.dir, "recording"))
		}
	}
}
