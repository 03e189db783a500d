package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// A machine is a controller or a worker of a site, with a client of its socket.
type machine struct {
	*clustertest.Process
	program, dir, address string
	client                *client.Client
}

// A site is three controllers and two workers, which talk over TLS on loopback.
type site struct {
	t                    *testing.T
	configFile           string
	controllers, workers []*machine
}

func startSite(t *testing.T, b build, config string) *site {
	s := &site{t: t, configFile: filepath.Join(clustertest.TempDir(t), "xce.yaml")}
	must(t, os.WriteFile(s.configFile, []byte(config), 0o644))
	first := s.addController(b)
	for range 2 {
		s.addController(b, "--join", first.address, "--token", s.token(b, "--controller"))
	}
	for _, name := range []string{"h1", "h2"} {
		s.addWorker(b, name)
	}
	return s
}

func (s *site) token(b build, args ...string) string {
	return output(s.t, b, "xce-controller", append([]string{"token", "--dir", s.controllers[0].dir}, args...)...)
}

// serve starts a controller in a new directory, without waiting.
func (s *site) serve(b build, args ...string) *machine {
	m := &machine{program: "xce-controller", dir: clustertest.TempDir(s.t)}
	serve := []string{b.Binary(s.t, m.program), "serve", "--no-worker", "--config", s.configFile, "--dir", m.dir, "--listen", clustertest.OwnAddress()}
	m.Process = clustertest.StartProcess(s.t, append(serve, args...)...)
	return m
}

func (s *site) addController(b build, args ...string) *machine {
	m := s.serve(b, args...)
	m.address = m.Logged("address")
	m.Args = append(m.Args, "--listen", m.address) // a restart keeps the port
	m.client = clustertest.Connect(s.t, m.Process, m.dir)
	s.controllers = append(s.controllers, m)
	clustertest.Eventually(s.t, "the controller to join", func() bool { return len(s.peers(m)) == len(s.controllers) })
	return m
}

func (s *site) addWorker(b build, name string) {
	var addresses []string
	for _, c := range s.controllers {
		addresses = append(addresses, c.address)
	}
	m := &machine{program: "xce-worker", dir: clustertest.TempDir(s.t)}
	m.Process = startWorker(s.t, b, name, m.dir, "--join", strings.Join(addresses, ","), "--token", s.token(b))
	m.client = clustertest.Connect(s.t, m.Process, m.dir)
	s.workers = append(s.workers, m)
}

func (s *site) peers(from *machine) []wire.Peer {
	peers, err := from.client.Peers(s.t.Context())
	must(s.t, err)
	return peers
}

// leader waits until a controller leads, and returns it.
func (s *site) leader() (leader *machine) {
	clustertest.Eventually(s.t, "a leader", func() bool {
		peers := s.peers(s.workers[0])
		for _, m := range s.controllers {
			if m.Running() && slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Leader && p.Address == m.address }) {
				leader = m
			}
		}
		return leader != nil
	})
	return leader
}

// next returns a controller that runs b, and a follower if there is one.
func (s *site) next(b build) *machine {
	leader := s.leader()
	for _, m := range s.controllers {
		if m != leader && s.runs(m, b) {
			return m
		}
	}
	return leader
}

func (s *site) runs(m *machine, b build) bool { return m.Args[0] == b.Binary(s.t, m.program) }

// restart stops a machine, and starts b on it once the others have a leader. It returns when the machine answers.
func (s *site) restart(m *machine, b build) {
	s.t.Helper()
	stop(s.t, m.Process)
	if slices.Contains(s.controllers, m) {
		s.leader()
	}
	m.Args[0] = b.Binary(s.t, m.program)
	m.Start()
	s.peers(m)
}

// elect restarts leaders of another build until a controller that runs b leads.
func (s *site) elect(b, other build) {
	for leader := s.leader(); !s.runs(leader, b); leader = s.leader() {
		s.restart(leader, other)
	}
}
