package store

import (
	"context"
	"io"
	"iter"
	"net"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Options configure Open.
type Options struct {
	// Dir is the cluster's directory. The store keeps to its subdirectory "state".
	Dir    string
	Logger *slog.Logger
	// Network is nil for a controller that has no peers.
	Network *Network
}

// Network connects the controllers. It must authenticate them: the store believes whatever arrives.
type Network struct {
	// Address is how the others reach this controller.
	Address  string
	Listener net.Listener
	Dial     func(ctx context.Context, address string) (net.Conn, error)
	// Join makes a new store wait for a leader's AddPeer, where it would otherwise found a cluster.
	Join bool
}

// Store is a cluster's lasting state.
type Store struct{}

// View is the state at one moment.
type View struct{}

var errUnbuilt = wire.ErrInternal.Errorf("the store is not built yet")

// Open locks the directory and loads the state. Call it before touching anything else in the directory.
func Open(Options) (*Store, error) { return nil, errUnbuilt }
func (s *Store) Close() error      { return nil }

// Lead waits until this controller leads and has applied the whole log. It then calls start, while nothing is
// applied, and passes the effects of all later entries to the Observer that start returns. It returns nil
// once leadership is lost, and otherwise the error of start or ctx. Changes are accepted only while it runs.
func (s *Store) Lead(ctx context.Context, start func(*View) (Observer, error)) error {
	return errUnbuilt
}

// Changes lists the queue states, usage and jobs. After the configuration and the hosts, they are a checkpoint.
func (v *View) Changes() iter.Seq[sched.Change] { return nil }

// Now is the latest time in the state, in Unix nanoseconds.
func (v *View) Now() int64             { return 0 }
func (v *View) Hosts() []Host          { return nil }
func (v *View) Config() (Config, bool) { return Config{}, false }

// Submit resolves names in the dependency, and stores the job. maxPending, if positive, caps the user's waiting submissions.
func (s *Store) Submit(ctx context.Context, key string, spec Spec, maxPending int) (int64, error) {
	return 0, errUnbuilt
}

// Act takes every verb but Signal. Index 0 of an array means each element.
func (s *Store) Act(ctx context.Context, by Request, ref sched.JobRef, action wire.Action) error {
	return errUnbuilt
}

// Expire kills a job's waiting elements, or the job if it waits, with TERM_DEADLINE.
func (s *Store) Expire(ctx context.Context, id int64) error { return errUnbuilt }

// Modify changes a job by edit, which may be called again if the job changes meanwhile. started says that some of it runs.
func (s *Store) Modify(ctx context.Context, by Request, id int64, edit func(spec *Spec, started bool) error) error {
	return errUnbuilt
}

// Decide queues the decisions of the round at the time now, and does not wait.
func (s *Store) Decide(now int64, decisions []sched.Decision) {}

// Finish queues a report, and does not wait. durable is called, and must not block, once it may be acknowledged.
func (s *Store) Finish(host string, report Report, durable func()) {}

func (s *Store) Join(ctx context.Context, name, instance string, attributes agentproto.Attributes) error {
	return errUnbuilt
}

// Silence queues the loss of a host, and does not wait. Its rerunnable jobs, and those of rerunQueues, wait again.
func (s *Store) Silence(host string, rerunQueues []string) {}
func (s *Store) ActOnHost(ctx context.Context, name string, verb wire.HostVerb, comment string) error {
	return errUnbuilt
}

// ActOnQueue needs the state that the configuration gives the queue.
func (s *Store) ActOnQueue(ctx context.Context, configured sched.QueueState, verb wire.QueueVerb) error {
	return errUnbuilt
}
func (s *Store) SetConfig(ctx context.Context, config Config) error             { return errUnbuilt }
func (s *Store) SetSecret(ctx context.Context, name string, value []byte) error { return errUnbuilt }

// Job finds a job or an element, however long ago it ended.
func (s *Store) Job(ref sched.JobRef) (Job, error) { return Job{}, errUnbuilt }

// Elements yields the job, or each element of the array, whose index is above after.
func (s *Store) Elements(id int64, after int) iter.Seq2[Job, error] { return nil }

// Jobs lists jobs and elements in order of id and index. It holds no lock.
func (s *Store) Jobs(q Query) iter.Seq2[Job, error] { return nil }

// Live reports whether any part of a job has yet to end.
func (s *Store) Live(id int64) bool { return false }

// OnHost lists the jobs whose current attempt has this first host.
func (s *Store) OnHost(name string) []Job { return nil }

// Users counts slots by user and state.
func (s *Store) Users() []wire.User            { return nil }
func (s *Store) Host(name string) (Host, bool) { return Host{}, false }

// Revoked returns when a host was last revoked or removed.
func (s *Store) Revoked(name string) (time.Time, bool) { return time.Time{}, false }
func (s *Store) Secret(name string) ([]byte, bool)     { return nil, false }

// Err returns why the disk cannot be written at present, or nil.
func (s *Store) Err() error { return nil }

// ID names this controller among its peers. It lasts as long as the directory.
func (s *Store) ID() string { return "" }

// Leader returns the leader's address, or "".
func (s *Store) Leader() string                                           { return "" }
func (s *Store) Peers() []Peer                                            { return nil }
func (s *Store) AddPeer(ctx context.Context, id, address string) error    { return errUnbuilt }
func (s *Store) RemovePeer(ctx context.Context, idOrAddress string) error { return errUnbuilt }

// Backup writes the state and the archive.
func (s *Store) Backup(w io.Writer) error { return errUnbuilt }

// Restore makes a directory that has no state hold a backup's, as a cluster of one controller.
func Restore(dir string, backup io.Reader) error { return errUnbuilt }
