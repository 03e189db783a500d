package compat

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// level returns the cluster's feature level. The first release states none.
func (s *site) level() int {
	cluster, err := s.workers[0].client.Cluster(s.t.Context())
	must(s.t, err)
	return max(cluster.Level, int(version.First))
}

// checkLevel waits until a leader of today knows each controller's level, and checks that the cluster's is that of
// its oldest controller. released is the level of the release.
func (s *site) checkLevel(released int) {
	s.t.Helper()
	levelOf := func(m *machine) int {
		if s.runs(m, today{}) {
			return version.Supported
		}
		return released
	}
	want := version.Supported
	for _, m := range s.controllers {
		want = min(want, levelOf(m))
	}
	clustertest.Eventually(s.t, "the leader to show each controller's level", func() bool {
		if !s.runs(s.leader(), today{}) {
			return true
		}
		peers := s.peers(s.workers[0])
		for _, m := range s.controllers {
			if !slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Address == m.address && p.Level == levelOf(m) }) {
				return false
			}
		}
		return true
	})
	clustertest.Eventually(s.t, "the level to rise", func() bool { return s.level() >= want })
	if got := s.level(); got != want {
		s.t.Fatalf("the cluster is at level %d, and its oldest controller supports %d", got, want)
	}
}

// checkAdaptiveIsRefused asks a leader of today. On a busy machine an old controller can take the lead at any time.
func (s *site) checkAdaptiveIsRefused(old build) {
	if s.level() >= int(version.Second) {
		return
	}
	good, err := os.ReadFile(s.configFile)
	must(s.t, err)
	clustertest.Eventually(s.t, "the answer of a leader of today", func() bool {
		s.elect(today{}, old)
		leader := s.leader()
		must(s.t, os.WriteFile(s.configFile, []byte("policy: adaptive\n"), 0o644))
		_, err = leader.client.Reload(s.t.Context())
		must(s.t, os.WriteFile(s.configFile, good, 0o644))
		return s.runs(leader, today{}) && s.leader() == leader
	})
	if err == nil || !strings.Contains(err.Error(), "until every controller has been upgraded") {
		s.t.Fatalf("got %v, want a refusal", err)
	}
}

// awaitHostLevels waits until a leader of today shows each host at a level.
func (s *site) awaitHostLevels(level int) {
	s.t.Helper()
	clustertest.Eventually(s.t, fmt.Sprint("each host to be at level ", level), func() bool {
		hosts, err := s.workers[0].client.Hosts(s.t.Context())
		must(s.t, err)
		return len(hosts) == len(s.workers) && !slices.ContainsFunc(hosts, func(h wire.Host) bool { return h.Level != level })
	})
}

// checkCannotJoin checks that the cluster turns away a new controller that runs an old release.
func (s *site) checkCannotJoin(old build) {
	late := s.serve(old, "--join", s.leader().address, "--token", s.token(today{}, "--controller"))
	s.checkRefusal(late, "upgrade it")
	if peers := s.peers(s.workers[0]); len(peers) != len(s.controllers) {
		s.t.Errorf("after refusing an old controller, the cluster has %+v", peers)
	}
}

// checkCannotGoBack checks that an old release refuses the directory of each stopped controller, and leaves it as it is.
func (s *site) checkCannotGoBack(old build) {
	for _, m := range s.controllers {
		before := s.checksums(m.dir)
		m.Args[0] = old.Binary(s.t, m.program)
		m.Start()
		s.checkRefusal(m, "this release of XCE reads up to version")
		if diff := cmp.Diff(before, s.checksums(m.dir)); diff != "" {
			s.t.Errorf("an old controller changed the directory (-before +after):\n%s", diff)
		}
	}
}

func (s *site) checkRefusal(m *machine, message string) {
	s.t.Helper()
	if code := m.Wait(); code != 1 || !strings.Contains(m.Log(), message) {
		s.t.Errorf("an old controller exited with code %d, want 1 and the message %q", code, message)
	}
}

// checksums covers each file in a controller's directory but its lock.
func (s *site) checksums(dir string) map[string][sha256.Size]byte {
	files, sums := os.DirFS(dir), map[string][sha256.Size]byte{}
	must(s.t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || name == "controller.lock" {
			return err
		}
		data, err := fs.ReadFile(files, name)
		sums[name] = sha256.Sum256(data)
		return err
	}))
	return sums
}
