package worker

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// fake is an Executor whose programs do only what a test tells them to.
type fake struct {
	mu        sync.Mutex
	processes map[string]*fakeProcess
	started   chan *fakeProcess
	// onStart and onAdopt may block or fail a call.
	onStart, onAdopt func(context.Context, Job) error
}

type fakeProcess struct {
	*fake
	job   Job
	ended chan struct{}

	exit     Exit
	lost     error
	usage    Usage
	limits   Limits
	signals  []syscall.Signal
	released bool
	// refusals is how many signals are to fail.
	refusals int
}

func (f *fake) Start(ctx context.Context, job Job) (Process, error) {
	if f.onStart != nil {
		if err := f.onStart(ctx, job); err != nil {
			return nil, err
		}
	}
	p := &fakeProcess{fake: f, job: job, limits: job.Limits, ended: make(chan struct{})}
	f.locked(func() { f.processes[job.ID] = p })
	f.started <- p
	return p, nil
}

func (f *fake) Adopt(ctx context.Context, job Job) (Process, error) {
	if f.onAdopt != nil {
		if err := f.onAdopt(ctx, job); err != nil {
			return nil, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if p := f.processes[job.ID]; p != nil && !p.released {
		return p, nil
	}
	return nil, ErrLost
}

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// end sets the outcome, unless there is one.
func (p *fakeProcess) end(exit Exit, lost error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.ended:
	default:
		p.exit, p.lost = exit, lost
		close(p.ended)
	}
}

// Signal ends the program only with SIGKILL.
func (p *fakeProcess) Signal(_ context.Context, sig syscall.Signal) (err error) {
	p.locked(func() {
		p.refusals--
		if p.refusals >= 0 {
			err = syscall.EIO
		} else {
			p.signals = append(p.signals, sig)
		}
	})
	if err == nil && sig == syscall.SIGKILL {
		p.end(Exit{Signal: sig}, nil)
	}
	return err
}

func (p *fakeProcess) Usage(context.Context) (usage Usage, _ error) {
	p.locked(func() { usage = p.usage })
	return usage, nil
}

func (p *fakeProcess) Wait(ctx context.Context) (Exit, error) {
	select {
	case <-p.ended:
		return p.exit, p.lost
	case <-ctx.Done():
		return Exit{}, ctx.Err()
	}
}

func (p *fakeProcess) Release(context.Context) error {
	p.locked(func() { p.released = true })
	return nil
}

func (p *fakeProcess) SetLimits(_ context.Context, limits Limits) error {
	p.locked(func() { p.limits = limits })
	return nil
}

// rig plays the controller to one worker, which has a fake Executor.
type rig struct {
	*testing.T
	*fake
	dir, work string
	listener  *net.UnixListener
	config    agentproto.Config
	lastID    int64

	// stop ends the present Run.
	stop func()
	conn *agentproto.AgentConn
	join agentproto.Join
	ends map[agentproto.Attempt]agentproto.Finished
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{
		T: t, dir: t.TempDir(), work: t.TempDir(), fake: &fake{processes: map[string]*fakeProcess{}, started: make(chan *fakeProcess, 100)},
		config: agentproto.Config{Grace: 20 * time.Millisecond, Interval: 20 * time.Millisecond, Silence: time.Hour},
	}
	r.config.Values = []resmgr.NameValue{{Name: "gpu", Value: resmgr.Number(2 * resmgr.One)}}
	listener, err := rpc.Listen(filepath.Join(r.dir, rpc.SocketName))
	r.must(err)
	r.listener = listener
	t.Cleanup(func() {
		r.stop()
		r.onAdopt = nil
		r.run(true)
		r.stop()
		listener.Close()
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// run starts a worker, and welcomes it.
func (r *rig) run(killOnExit bool, expected ...agentproto.Attempt) {
	r.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- Run(ctx, Options{Join: r.dir, Name: "h1", Executor: r.fake, KillOnExit: killOnExit}) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			r.Error(err)
		}
	})
	r.must(r.listener.SetDeadline(time.Now().Add(clustertest.Patience)))
	conn, err := r.listener.Accept()
	if err != nil {
		r.stop() // it reports why Run has failed
		r.Fatal(err)
	}
	r.must(conn.SetDeadline(time.Now().Add(clustertest.Patience)))
	hello, err := rpc.ReadHello(conn)
	r.must(err)
	r.must(rpc.Answer(conn, hello, rpc.Welcome{}))
	r.conn, r.ends = agentproto.ToAgent(conn), map[agentproto.Attempt]agentproto.Finished{}
	r.join = *r.receive().Join
	r.conn.Send(agentproto.Command{Welcome: &agentproto.Welcome{Config: r.config, Expected: expected}})
}

func (r *rig) journal() string { return filepath.Join(r.dir, "workers", "h1", "journal") }

// crash stops the worker, and undoes whatever it wrote on its way out.
func (r *rig) crash() {
	// A read can meet half of a write, which the death of a process never leaves.
	kept := filepath.Join(r.TempDir(), "journal")
	clustertest.Eventually(r.T, "a whole copy of the journal", func() bool {
		r.must(os.WriteFile(kept, []byte(r.read(r.journal())), 0o600))
		copied, err := journal.Open(kept, "")
		r.must(err)
		return copied.Damage == nil
	})
	r.stop()
	r.must(os.WriteFile(r.journal(), []byte(r.read(kept)), 0o600))
}

func (r *rig) receive() agentproto.Report {
	r.Helper()
	report, err := r.conn.Receive()
	r.must(err)
	if end := report.Finished; end != nil {
		r.ends[end.Attempt] = *end
	}
	return report
}

func (r *rig) job(command string) *agentproto.Start {
	r.lastID++
	return &agentproto.Start{
		Attempt: agentproto.Attempt{Job: sched.JobRef{ID: r.lastID}, Number: 1}, Command: command, Dir: r.work, SubmitDir: r.work,
		User:       agentproto.User{Name: "ann", UID: os.Geteuid(), GID: os.Getegid()},
		Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: "h1", Slots: 1}}},
	}
}

func (r *rig) send(job *agentproto.Start) { r.conn.Send(agentproto.Command{Start: job}) }

func (r *rig) start(job *agentproto.Start) *fakeProcess {
	r.Helper()
	r.send(job)
	return r.next()
}

func (r *rig) kill(job *agentproto.Start) {
	r.conn.Send(agentproto.Command{Kill: &agentproto.Kill{Attempt: job.Attempt, Reason: "TERM_OWNER"}})
}

// next returns the next program to start.
func (r *rig) next() *fakeProcess {
	r.Helper()
	select {
	case p := <-r.started:
		return p
	case <-time.After(clustertest.Patience):
		r.Fatal("nothing was started")
		return nil
	}
}

// expect waits for a job's end.
func (r *rig) expect(job *agentproto.Start, ending agentproto.Ending, reason string, code int) agentproto.Finished {
	r.Helper()
	for !r.hasEnded(job) {
		r.receive()
	}
	end := r.ends[job.Attempt]
	if end.Ending != ending || end.Reason != reason || end.ExitCode != code {
		r.Fatalf("got %+v, want ending %d, reason %q and exit code %d", end, ending, reason, code)
	}
	return end
}

func (r *rig) hasEnded(job *agentproto.Start) bool {
	_, ended := r.ends[job.Attempt]
	return ended
}

// eventually reads the condition under the fake's lock.
func (r *rig) eventually(what string, condition func() bool) {
	r.Helper()
	clustertest.Eventually(r.T, what, func() (holds bool) {
		r.locked(func() { holds = condition() })
		return holds
	})
}

func (r *rig) awaitSignals(p *fakeProcess, want ...syscall.Signal) {
	r.Helper()
	var got []syscall.Signal
	r.eventually("signals", func() bool {
		got = slices.Clone(p.signals)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		r.Fatalf("the signals are %v, want %v", got, want)
	}
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(path)
	r.must(err)
	return string(data)
}
