//go:build linux

package main

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

var (
	validate     = flag.Bool("validate", false, "check a what-if against two live runs, which takes two minutes and needs root")
	validateSeed = flag.Uint64("validate-seed", 1, "the seed of that workload")
)

const (
	validationJobs = 240
	validationSpan = 20 * time.Second

	validationConfig = `
resources:
  - {name: vcs, type: number, consumable: true, preemptable: true, interval: 500ms, pools: [{%s}]}
hosts: [{match: default, slots: 80}]
queues:
  - {name: regress, priority: 20, default: true, when_preempted: requeue, fairshare: {%s}}
  - {name: tapeout, priority: 80, preempts: [regress]}
`
	// The stand-in licence server has a file for each seat that is taken, with its user and host.
	serverScript = `cd %s/seats; [ -e ../down ] && exit 1; cat * 2>/dev/null | awk -v total=%d '%s'`
	toolScript   = `seat=%s/seats/$LSB_JOBID; trap 'rm -f $seat' EXIT; trap 'exit 130' INT TERM; echo $(id -un) $LSB_HOSTS $$ >$seat; sleep $1 & wait`
)

// licenceServer is one way to report a pool. pool has its keys, and awk prints the report.
type licenceServer struct{ pool, awk string }

var licenceServers = map[string]licenceServer{
	"count": {`command: "sh %s", checkout_time: 1s`, `END { print "1 vcs", total - NR }`},
	"lmstat": {`lmstat: "sh %s"`, `{ seats = seats "    " $1 " " $2 " /dev/tty (v1.0) (lic1/27000 " $3 "), start Mon 1/1 9:00\n" }
END { printf "License server status: 27000@lic1\n\nlic1: license server UP (MASTER) v11.19.0\n\n" \
  "Users of vcs:  (Total of %d licenses issued;  Total of %d licenses in use)\n\n%s", total, NR, seats }`},
}

var validationUsers = []string{"daemon", "bin", "nobody"}

// site is a live cluster with a licence server of its own.
type site struct {
	*clustertest.Cluster
	server string
}

func startSite(t *testing.T, server licenceServer, seats int, shares string) site {
	s := site{server: clustertest.TempDir(t)}
	must(t, os.Mkdir(filepath.Join(s.server, "seats"), 0o777))
	must(t, os.Chmod(filepath.Join(s.server, "seats"), 0o777))
	script := filepath.Join(s.server, "server.sh")
	must(t, os.WriteFile(script, fmt.Appendf(nil, serverScript, s.server, seats, server.awk), 0o644))
	must(t, os.WriteFile(filepath.Join(s.server, "tool.sh"), fmt.Appendf(nil, toolScript, s.server), 0o644))
	pool := fmt.Sprintf("amount: %d, "+server.pool, seats, script)
	s.Cluster = clustertest.Start(t, clustertest.Options{Config: fmt.Sprintf(validationConfig, pool, shares)})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// step is something that happens to both sites at the same moment.
type step struct {
	at time.Duration
	do func(site) error
}

func submissions(t *testing.T) (steps []step) {
	random := rand.New(rand.NewPCG(*validateSeed, 0))
	xce := clustertest.Binary(t, "xce")
	for i := range validationJobs {
		account, err := user.Lookup(validationUsers[random.IntN(len(validationUsers))])
		must(t, err)
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		queue, seconds := "regress", fmt.Sprintf("%.1f", 12+12*random.Float64())
		if random.IntN(10) == 0 {
			queue = "tapeout"
		}
		steps = append(steps, step{validationSpan * time.Duration(i) / validationJobs, func(s site) error {
			cmd := clustertest.CommandAt(t, xce, "submit", "--dir", s.Dir, "-o", "/dev/null", "-q", queue, "-R", "rusage[vcs=1]", "exec sh "+s.server+"/tool.sh "+seconds)
			cmd.Dir, cmd.SysProcAttr = s.WorkDir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
			if out, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		}})
	}
	return steps
}

// outsiders take ten seats while there are some to take, and hand eight back over a minute. The server fails for five seconds.
func outsiders() (steps []step) {
	create := func(name, text string) func(site) error {
		return func(s site) error { return os.WriteFile(filepath.Join(s.server, name), []byte(text), 0o644) }
	}
	remove := func(name string) func(site) error {
		return func(s site) error { return os.Remove(filepath.Join(s.server, name)) }
	}
	for i := range 10 {
		seat := "seats/outsider" + strconv.Itoa(i)
		steps = append(steps, step{0, create(seat, fmt.Sprintln("outsider desktop", i))})
		if i < 8 {
			steps = append(steps, step{time.Duration(10+7*i) * time.Second, remove(seat)})
		}
	}
	return append(steps, step{33 * time.Second, create("down", "")}, step{38 * time.Second, remove("down")})
}

// play keeps the sites in step, so that they get the same workload even when the machine falls behind.
func play(t *testing.T, began time.Time, steps []step, sites ...site) {
	for _, step := range steps {
		time.Sleep(time.Until(began.Add(step.at)))
		var doing sync.WaitGroup
		for _, s := range sites {
			doing.Go(func() {
				if err := step.do(s); err != nil {
					t.Error(err)
				}
			})
		}
		doing.Wait()
	}
}

// finish waits for every job, and returns the mean wait as the controller's history of each has it.
func (s site) finish(t *testing.T, name string) (meanWait float64) {
	preempted := 0
	for id := range int64(validationJobs) {
		job := s.AwaitState(sched.JobRef{ID: id + 1}, wire.Done)
		first := slices.IndexFunc(job.History, func(e wire.JobEvent) bool { return e.State == wire.Running })
		meanWait += job.History[first].Time.Sub(job.Submitted).Seconds() / validationJobs
		preempted += min(1, job.Attempt-1)
	}
	t.Logf("live under %s: mean wait %.2f s, with %d jobs preempted", name, meanWait, preempted)
	if preempted == 0 {
		t.Error("no job was preempted")
	}
	s.Verify()
	must(t, os.CopyFS(filepath.Join(t.ArtifactDir(), name), os.DirFS(s.Recording())))
	return meanWait
}

func TestAWhatIfPredictsALiveRun(t *testing.T) {
	if !*validate || os.Geteuid() != 0 {
		t.Skip("run it as root with -validate")
	}
	for name, server := range licenceServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkPrediction(t, server)
		})
	}
}

func checkPrediction(t *testing.T, server licenceServer) {
	shares := func(weights ...int) string {
		var entries []string
		for i, name := range validationUsers {
			entries = append(entries, fmt.Sprintf("%s: %d", name, weights[i]))
		}
		return strings.Join(entries, ", ")
	}
	a, b := startSite(t, server, 48, shares(1, 1, 1)), startSite(t, server, 62, shares(4, 2, 1))
	scripts := [][]step{submissions(t), outsiders()}
	began := time.Now()
	var playing sync.WaitGroup
	for _, steps := range scripts {
		slices.SortStableFunc(steps, func(x, y step) int { return int(x.at - y.at) })
		playing.Go(func() { play(t, began, steps, a, b) })
	}
	playing.Wait()
	realB, realA := b.finish(t, "B"), a.finish(t, "A")

	got := decodeRun[struct {
		A, B whatIfFigures
		checkedFigures
	}](t, "compare", "--config", a.ConfigFile, "--config", b.ConfigFile, a.Recording())
	miss := got.B.MeanWait/realB - 1
	t.Logf("simulated: %.2f s under A (%+.1f%%), %.2f s under B (%+.1f%%)", got.A.MeanWait, 100*(got.A.MeanWait/realA-1), got.B.MeanWait, 100*miss)
	if math.Abs(miss) > 0.05 || got.B.Jobs != validationJobs || len(got.Warnings) > 0 {
		t.Errorf("the prediction for %d jobs misses by over 5%%, or warns: %q", got.B.Jobs, got.Warnings)
	}
	if realB > 0.8*realA {
		t.Error("B is too like A for the prediction to show anything")
	}
}
