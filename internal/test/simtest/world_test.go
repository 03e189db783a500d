//go:build linux

package simtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/server/store"
)

// site has fewer slots and licences than the workload asks for.
const site = `
allow_remote_root: true
load_interval: 1s
host_timeout: 3s
kill_grace: 200ms
resources:
  - {name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: 1}]}
hosts:
  - {match: default, slots: 2}
queues:
  - {name: normal, priority: 10, default: true, requeue_exit_codes: [99], hosts: "node*"}
  - {name: spare, priority: 1, when_preempted: requeue, hosts: "node*"}
  - {name: urgent, priority: 20, preempts: [normal, spare], hosts: "node*"}
  - {name: burst, priority: 5, hosts: "cloud*"}
elastic:
  - {name: cloud, max: 2, idle: 2s, start_timeout: 10s, start: start, stop: stop}
`

var siteConfig = sync.OnceValues(func() (*config.Config, error) { return config.Parse("", []byte(site)) })

// A world is the cluster of one episode.
type world struct {
	t   *testing.T
	dir string
	// latency is that of the network, and syncTime that of a write to a log.
	latency, syncTime time.Duration
	addresses         []string
	tokens            map[pki.Kind]string
	running           sync.WaitGroup
	diary             diary

	// mu guards all of the simulation's own state. Nobody waits while holding it.
	mu sync.Mutex
	// random is for the goroutine that runs the episode, so that the seed fixes what it draws.
	random *rand.Rand
	// machines are the controllers, the workers and then any clones.
	machines, controllers, workers []*machine
	listeners                      map[string]*listener
	connections                    int
	cloned                         map[string]bool
	ledger                         *ledger
	// calm is true once the storm is over.
	calm bool
	// namesExpired means that a controller's clock has jumped past clean_period.
	namesExpired bool
	// rented has the machine of each elastic host that has been started and not stopped.
	rented map[string]*machine
	// injected counts the faults by name.
	injected map[string]int
}

func newWorld(t *testing.T, dir string, random *rand.Rand) *world {
	w := &world{
		t: t, dir: dir, random: random, ledger: newLedger(t), tokens: map[pki.Kind]string{},
		latency:   pick(random, 0, time.Millisecond, 10*time.Millisecond),
		syncTime:  pick(random, time.Millisecond, 5*time.Millisecond, 30*time.Millisecond),
		listeners: map[string]*listener{}, cloned: map[string]bool{}, injected: map[string]int{}, rented: map[string]*machine{},
	}
	for i := range pick(random, 1, 3) {
		m := w.newMachine(fmt.Sprint("head", i+1), "", runController)
		w.controllers, w.addresses = append(w.controllers, m), append(w.addresses, fmt.Sprintf("%s:%d", m.name, port))
	}
	for i := range pick(random, 1, 2, 3) {
		name := fmt.Sprint("node", i+1)
		w.workers = append(w.workers, w.newMachine(name, name, runWorker))
	}
	return w
}

func runController(d *daemon) error {
	w := d.w
	options := controller.Options{
		Dir: d.dir, Logger: w.diary.logger(d.name), Shell: d.provide,
		Network: controller.NetworkOptions{Listen: fmt.Sprintf("%s:%d", d.name, port), Transport: transport{d}},
		Rig:     store.Rig{Disk: diskView{d}, Now: d.now, SegmentBytes: 16 << 10, SnapshotBytes: 16 << 10, Tune: tuneRaft},
	}
	if d.machine == w.controllers[0] {
		var err error
		options.Config, err = siteConfig()
		w.check(err)
	} else {
		options.Network.Join, options.Network.Token = w.addresses, w.tokens[pki.Controller]
	}
	c, err := controller.Open(d.ctx, options)
	if err != nil {
		return err
	}
	return c.Run(d.ctx)
}

// tuneRaft makes a follower that was away need a snapshot, and spares the cost of idle chatter. Timeouts stay as they are.
func tuneRaft(c *raft.Config) {
	c.TrailingLogs, c.CommitTimeout = 8, 500*time.Millisecond
	if !*verbose {
		c.Logger = hclog.NewNullLogger()
	}
}

func runWorker(d *daemon) error { return agent.Run(d.ctx, workerOptions(d)) }

func workerOptions(d *daemon) agent.Options {
	return agent.Options{
		Name: d.host, Dir: d.dir, Join: d.w.addresses, Token: d.w.tokens[pki.Host], Executor: executor{d}, Logger: d.w.diary.logger(d.name),
		Rig: agent.Rig{
			Rig:       supervisor.Rig{Disk: diskView{d}, Boot: d.boot, Now: d.now, NoFiles: true},
			Transport: transport{d}, Hardware: &agentproto.Attributes{Type: "X86_64", Model: "simulated", CPUs: 2, Memory: 1024},
		},
	}
}

// found starts the first controller, and then the machines that need its tokens.
func (w *world) found() bool {
	first := w.controllers[0]
	first.switchOn()
	time.Sleep(time.Second)
	for _, kind := range []pki.Kind{pki.Controller, pki.Host} {
		token, err := controller.Token(first.dir, kind, time.Hour)
		w.check(err)
		w.tokens[kind] = token
	}
	for _, m := range w.machines[1:] {
		m.switchOn()
	}
	return w.await("the cluster to form", w.checkWhole)
}

// end stops every daemon, and leaves their goroutines the time to return.
func (w *world) end() {
	w.mu.Lock()
	for _, m := range w.machines {
		m.retired = true
		if m.daemon != nil {
			m.daemon.kill()
		}
	}
	w.mu.Unlock()
	w.running.Wait()
	time.Sleep(2 * time.Hour)
	for _, m := range w.machines {
		m.disk.close()
	}
}

func (w *world) find(name string) *machine {
	if i := slices.IndexFunc(w.machines, func(m *machine) bool { return m.name == name }); i >= 0 {
		return w.machines[i]
	}
	return nil
}

func (w *world) sleepUnlocked(d time.Duration) {
	w.mu.Unlock()
	time.Sleep(d)
	w.mu.Lock()
}

// after runs do later, under the lock.
func (w *world) after(d time.Duration, do func()) {
	time.AfterFunc(d, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		do()
	})
}

func (w *world) note(format string, args ...any) { w.diary.add(format, args...) }

// check is for errors that no fault explains.
func (w *world) check(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Error(err)
	}
}

func (w *world) newRandom() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// upTo draws a time below limit.
func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}
