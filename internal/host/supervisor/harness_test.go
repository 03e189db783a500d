//go:build linux

package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

const testDeadline = time.Minute

func TestMain(m *testing.M) {
	Init()
	m.Run()
}

// host plays the agent and the controller to a real supervisor.
type host struct {
	testing.TB
	Client
	work   string
	config agentproto.Config
	lastID int64

	pid     int
	notices []string
	release func()
	session *agentproto.AgentConn
	known   []agentproto.Attempt
	reports chan agentproto.Report
	ends    map[agentproto.Attempt]agentproto.Finished
}

func newHost(t testing.TB, mode contain.Mode) *host {
	h := &host{
		TB: t, Client: Client{Dir: t.TempDir(), Containment: mode}, work: t.TempDir(),
		config: agentproto.Config{Cluster: "test", Grace: 3 * time.Second, Interval: 50 * time.Millisecond},
	}
	t.Cleanup(func() {
		h.must(h.Shutdown(context.Background()))
		if log, _ := os.ReadFile(filepath.Join(h.Dir, logName)); t.Failed() || strings.Contains(string(log), "goroutine") {
			t.Errorf("the supervisor's log:\n%s", log)
		}
	})
	h.join()
	return h
}

// inEachMode runs test under every containment that the machine allows.
func inEachMode(t *testing.T, test func(t *testing.T, h *host)) {
	for _, mode := range []contain.Mode{contain.CgroupV2, contain.CgroupV1, contain.ProcessGroups} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(t, newHost(t, mode))
		})
	}
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) join(expected ...agentproto.Attempt) {
	h.Helper()
	hold, description, err := h.Hold(h.Context())
	if errors.Is(err, ErrCannotStart) && h.Containment != contain.Auto && h.Containment != contain.ProcessGroups {
		h.Skip(err)
	}
	h.must(err)
	session, err := h.Session(h.Context(), Place{Host: "h1", ClusterDir: "/cluster"})
	h.must(err)
	h.release = func() {
		session.Close()
		hold.Close()
	}
	h.Cleanup(h.release)
	first, err := session.Receive()
	h.must(err)
	h.pid, h.notices, h.session, h.known = description.PID, description.Notices, session, first.Join.Known
	reports := make(chan agentproto.Report, 1<<14)
	h.reports, h.ends = reports, map[agentproto.Attempt]agentproto.Finished{}
	go func() {
		defer close(reports)
		for report, err := session.Receive(); err == nil; report, err = session.Receive() {
			reports <- report
		}
	}()
	session.Send(agentproto.Command{Welcome: &agentproto.Welcome{Config: h.config, Expected: expected}})
}

// crash kills the supervisor.
func (h *host) crash() {
	h.must(syscall.Kill(h.pid, syscall.SIGKILL))
	h.awaitGone(h.pid)
}

func (h *host) job(command string) *agentproto.Start {
	h.lastID++
	return &agentproto.Start{
		Attempt: agentproto.Attempt{Job: sched.JobRef{ID: h.lastID}, Number: 1},
		User:    agentproto.User{Name: "ann", UID: os.Geteuid(), GID: os.Getegid()},
		Command: command, Env: []string{"HOME=" + h.work, "PATH=" + os.Getenv("PATH")},
		Dir: h.work, SubmitDir: h.work, Umask: 0o022, Name: "test", Queue: "normal", Submitted: time.Now(),
		Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: "h1", Slots: 1}}},
	}
}

func (h *host) start(job *agentproto.Start) agentproto.Attempt {
	h.session.Send(agentproto.Command{Start: job})
	return job.Attempt
}

func (h *host) kill(a agentproto.Attempt) {
	h.session.Send(agentproto.Command{Kill: &agentproto.Kill{Attempt: a, Reason: "TERM_OWNER"}})
}

func (h *host) run(job *agentproto.Start) agentproto.Finished {
	h.Helper()
	return h.end(h.start(job))
}

// output runs a job that must succeed, and returns what it printed.
func (h *host) output(job *agentproto.Start) string {
	h.Helper()
	job.Stdout, job.NoReport, job.TruncateStdout = "output", true, true
	if end := h.run(job); end.ExitCode != 0 {
		h.Fatalf("the job ended with %+v, and printed %q", end, h.read("output"))
	}
	return h.read("output")
}

func (h *host) next() agentproto.Report {
	h.Helper()
	report, open := <-h.reports
	if !open {
		h.Fatal("the session ended")
	}
	if report.Finished != nil {
		h.ends[report.Finished.Attempt] = *report.Finished
	}
	return report
}

// until reads reports until one satisfies the condition. Load reports keep them coming.
func (h *host) until(what string, condition func(agentproto.Report) bool) {
	h.Helper()
	for deadline := time.Now().Add(testDeadline); !condition(h.next()); {
		if time.Now().After(deadline) {
			h.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (h *host) end(a agentproto.Attempt) agentproto.Finished {
	h.Helper()
	if _, ended := h.ends[a]; !ended {
		h.until("the end of "+a.String(), func(r agentproto.Report) bool { return r.Finished != nil && r.Finished.Attempt == a })
	}
	return h.ends[a]
}

func (h *host) expect(got agentproto.Finished, ending agentproto.Ending, reason string, codes ...int) {
	h.Helper()
	if got.Ending != ending || got.Reason != reason || !slices.Contains(codes, got.ExitCode) {
		h.Fatalf("got %+v, want ending %d, reason %q and an exit code in %v", got, ending, reason, codes)
	}
}

func (h *host) eventually(what string, condition func() bool) {
	h.Helper()
	for deadline := time.Now().Add(testDeadline); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("timed out waiting for %s", what)
		}
	}
}

func (h *host) path(name string) string { return filepath.Join(h.work, name) }

// read returns nothing for a file that does not exist.
func (h *host) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

func (h *host) write(name, text string) { h.must(os.WriteFile(h.path(name), []byte(text), 0o644)) }

// writeProgram lets nothing fork meanwhile: a child would hold the file open for writing, and then it cannot be run.
func (h *host) writeProgram(name, text string) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	h.must(os.WriteFile(h.path(name), []byte(text), 0o755))
}

func (h *host) setGrace(grace time.Duration) {
	h.config.Grace = grace
	h.session.Send(agentproto.Command{Config: new(h.config)})
}

func (h *host) awaitLine(name string) string {
	h.Helper()
	h.eventually("a line in "+name, func() bool { return strings.HasSuffix(h.read(name), "\n") })
	return strings.TrimSpace(h.read(name))
}

func (h *host) awaitPID(name string) int {
	h.Helper()
	pid, err := strconv.Atoi(h.awaitLine(name))
	h.must(err)
	return pid
}

func (h *host) awaitGone(pid int) {
	h.Helper()
	h.eventually("the end of process "+strconv.Itoa(pid), func() bool { return !alive(pid) })
}

// state returns a process's state as ps shows it, or "Z" if it has gone.
func state(pid int) string {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil || len(stat) == 0 {
		return "Z"
	}
	return strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[0]
}

func alive(pid int) bool { return state(pid) != "Z" && state(pid) != "X" }

// gate is a command that waits for the file "go".
const gate = "until [ -e go ]; do sleep 0.02; done; "

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}
