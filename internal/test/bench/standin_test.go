//go:build linux

package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
)

// standInsArg makes the test's program a rack of stand-ins. One process could not open the connections of a whole farm.
const (
	standInsArg     = "stand-ins"
	standInsPerRack = 2500
)

// tally is what stand-ins have seen. Faults are jobs that were dispatched twice, given up or killed.
type tally struct{ connected, joins, running, faults int }

const tallyFormat = "connected=%d joins=%d running=%d faults=%d\n"

// racks are the processes that hold a benchmark's stand-ins.
type racks []*clustertest.Process

func startRacks(b *testing.B, s *site, hosts int) (f racks) {
	program, err := os.Executable()
	check(b, err)
	for first := 0; first < hosts; first += standInsPerRack {
		last := min(first+standInsPerRack, hosts)
		rack := clustertest.StartProcess(b, program, standInsArg, fmt.Sprint(first), fmt.Sprint(last), b.TempDir(), strings.Join(s.addresses, ","), s.token)
		giveWay(b, rack)
		f = append(f, rack)
	}
	return f
}

func (f racks) tally() (all tally) {
	for _, rack := range f {
		var t tally
		log := rack.Log()
		log = log[:strings.LastIndex(log, "\n")+1]
		_, _ = fmt.Sscanf(log[max(strings.LastIndex(log, "connected="), 0):], tallyFormat, &t.connected, &t.joins, &t.running, &t.faults) // none yet
		all = tally{all.connected + t.connected, all.joins + t.joins, all.running + t.running, all.faults + t.faults}
	}
	return all
}

// rack is one process's stand-ins.
type rack struct {
	// starting bounds the stand-ins that have yet to join for the first time.
	starting chan struct{}

	mu sync.Mutex
	tally
}

// runRack takes the arguments that startRacks gives, and prints its tally whenever that changes.
func runRack(args []string) {
	first, _ := strconv.Atoi(args[0])
	last, _ := strconv.Atoi(args[1])
	options := agent.Options{Dir: args[2], Join: strings.Split(args[3], ","), Token: args[4], Logger: slog.New(slog.NewTextHandler(io.Discard, nil))}
	r := &rack{starting: make(chan struct{}, 8)}
	go func() {
		for i := first; i < last; i++ {
			r.starting <- struct{}{}
			options.Name = fmt.Sprint("node", i)
			go r.run(options)
		}
	}()
	var shown tally
	for range time.Tick(50 * time.Millisecond) {
		r.mu.Lock()
		now := r.tally
		r.mu.Unlock()
		if now != shown {
			fmt.Printf(tallyFormat, now.connected, now.joins, now.running, now.faults)
			shown = now
		}
	}
}

func (r *rack) run(options agent.Options) {
	s := &standIn{rack: r, name: options.Name, jobs: map[agentproto.Attempt]time.Time{}, joined: sync.OnceFunc(func() { <-r.starting })}
	fmt.Println(s.name, "has given up:", agent.StandIn(context.Background(), options, s.session))
}

// standIn finds its leader by a worker's own code. It reports load, and its jobs never end.
type standIn struct {
	*rack
	name   string
	joined func()
	// jobs has the times of their starts. The rack's lock guards it.
	jobs map[agentproto.Attempt]time.Time
}

func (s *standIn) session(conn net.Conn, configure func(agentproto.Config)) (joined bool, err error) {
	controller := agentproto.ToController(conn)
	defer controller.Close()
	join := &agentproto.Join{
		Host: s.name, Instance: s.name, Location: s.name, Version: version.String(), Level: version.Supported,
		Load: s.load(), Attributes: agentproto.Attributes{Type: "X86_64", CPUs: 64, Memory: 256_000},
	}
	for _, usage := range join.Load.Jobs {
		join.Known = append(join.Known, usage.Attempt)
	}
	controller.Send(agentproto.Report{Join: join})
	answer, err := controller.Receive()
	if answer.Welcome == nil {
		return false, cmp.Or(err, fmt.Errorf("refused: %v", answer.Refusal))
	}
	configure(answer.Welcome.Config)
	s.welcome(answer.Welcome)
	defer s.leave()
	left := make(chan struct{})
	defer close(left)
	var config atomic.Pointer[agentproto.Config]
	config.Store(&answer.Welcome.Config)
	go s.reportLoad(controller, &config, left)
	for {
		command, err := controller.Receive()
		if err != nil {
			return true, err
		}
		if command.Config != nil {
			configure(*command.Config)
			config.Store(command.Config)
		}
		s.obey(command)
	}
}

func (s *standIn) welcome(w *agentproto.Welcome) {
	s.joined()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connected++
	s.joins++
	for attempt := range s.jobs {
		if !slices.Contains(w.Expected, attempt) {
			s.faults++
		}
	}
}

func (s *standIn) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connected--
}

func (s *standIn) obey(command agentproto.Command) {
	if command.Start == nil && command.Kill == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if command.Kill != nil || !s.jobs[command.Start.Attempt].IsZero() {
		s.faults++
		return
	}
	s.jobs[command.Start.Attempt] = time.Now()
	s.running++
}

func (s *standIn) reportLoad(controller *agentproto.ControllerConn, config *atomic.Pointer[agentproto.Config], left <-chan struct{}) {
	for {
		select {
		case <-left:
			return
		case <-time.After(config.Load().Interval):
			controller.Send(agentproto.Report{Load: new(s.load())})
		}
	}
}

// load has the indices of a real host, each of which changes, and the usage of every job.
func (s *standIn) load() (load agentproto.Load) {
	for _, name := range []string{"r15s", "r1m", "r15m", "ut", "pg", "io", "ls", "it"} {
		load.Values = append(load.Values, resmgr.NameValue{Name: name, Value: resmgr.Int(rand.Int64N(2))})
	}
	for _, name := range []string{"tmp", "swp", "mem"} {
		load.Values = append(load.Values, resmgr.NameValue{Name: name, Value: resmgr.Int(200_000 + rand.Int64N(1000))})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	load.Jobs = make([]agentproto.Usage, 0, len(s.jobs))
	for attempt, started := range s.jobs {
		load.Jobs = append(load.Jobs, agentproto.Usage{Attempt: attempt, CPUTime: now.Sub(started), Memory: 1 << 30, PeakMemory: 1 << 30})
	}
	return load
}
