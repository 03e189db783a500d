//go:build linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

// site is three controllers on loopback, without workers.
type site struct {
	b           *testing.B
	controllers []*clustertest.Cluster
	// addresses are in the order of controllers. token lets workers in.
	addresses []string
	token     string
}

func startSite(b *testing.B, config string) *site {
	s := &site{b: b}
	token := func(args ...string) string {
		first := s.controllers[0]
		return output(b, first.Command("xce-controller", append([]string{"token", "--dir", first.Dir}, args...)...))
	}
	for i := range 3 {
		args := []string{"--listen", "127.0.0.1:0"}
		if i > 0 {
			args = append(args, "--join", s.addresses[0], "--token", token("--controller"))
		}
		c := clustertest.Start(b, clustertest.Options{Config: "allow_remote_root: true\n" + config, NoWorker: true, Args: args})
		s.controllers, s.addresses = append(s.controllers, c), append(s.addresses, c.Controller.Logged("address"))
	}
	clustertest.Eventually(b, "three voters", func() bool {
		peers, err := s.controllers[0].Client.Peers(b.Context())
		check(b, err)
		return len(peers) == 3 && !slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Joining })
	})
	s.token = token()
	return s
}

// leader returns the controller that leads, and one of the others that run.
func (s *site) leader() (leader, follower *clustertest.Cluster) {
	running := slices.DeleteFunc(slices.Clone(s.controllers), func(c *clustertest.Cluster) bool { return !c.Controller.Running() })
	peers, err := running[0].Client.Peers(s.b.Context())
	check(s.b, err)
	address := peers[slices.IndexFunc(peers, func(p wire.Peer) bool { return p.Leader })].Address
	leader = s.controllers[slices.Index(s.addresses, address)]
	return leader, running[slices.IndexFunc(running, func(c *clustertest.Cluster) bool { return c != leader })]
}

// cpuTimes returns what each controller that runs has used.
func (s *site) cpuTimes() map[*clustertest.Cluster]time.Duration {
	times := map[*clustertest.Cluster]time.Duration{}
	for _, c := range s.controllers {
		if c.Controller.Running() {
			times[c] = cpuTimeOf(s.b, c.Controller.PID())
		}
	}
	return times
}

func cpuTimeOf(b *testing.B, pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(b, err)
	_, afterName, _ := strings.Cut(string(stat), ") ")
	for _, field := range strings.Fields(afterName)[11:13] { // utime and stime
		ticks, err := strconv.Atoi(field)
		check(b, err)
		total += time.Duration(ticks) * tick
	}
	return total
}

// giveWay lowers the priority of a process that stands for another machine. A farm that competes with the controllers as
// an equal starves their elections, and each election makes it busier.
func giveWay(b *testing.B, p *clustertest.Process) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID()))
	check(b, err)
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		check(b, err)
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, id, 15) // the thread may have ended
	}
}

// awaitCount waits until count reaches goal, for as long as it keeps rising.
func awaitCount(b *testing.B, what string, goal int, count func() int) {
	b.Helper()
	for reached := count(); reached < goal; {
		before := reached
		clustertest.Eventually(b, fmt.Sprintf("more than %d of %d %s", before, goal, what), func() bool {
			time.Sleep(20 * time.Millisecond) // counting must not take the processors
			reached = count()
			return reached > before
		})
	}
}

// submitAll submits count jobs like job, each with a name of its own.
func submitAll(b *testing.B, c *clustertest.Cluster, count int, job wire.Submission) {
	jobs := slices.Repeat([]wire.Submission{job}, count)
	for i := range jobs {
		jobs[i].Name = fmt.Sprint("sample-", i)
	}
	check(b, c.Client.SubmitInOrder(b.Context(), jobs, func([]wire.Receipt) error { return nil }))
}
