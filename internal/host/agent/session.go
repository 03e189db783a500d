//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
)

// leastLoadInterval spaces the reports that changes of dynamic resources bring about.
const leastLoadInterval = 100 * time.Millisecond

// session joins one connection to the controller with one to the supervisor. When either ends, both do,
// and the next session's join puts right whatever was in flight.
type session struct {
	*agent
	conn       net.Conn
	controller *agentproto.ControllerConn
	jobs       *agentproto.AgentConn
	silence    time.Duration
	level      version.Level
	// loads holds the supervisor's latest report.
	loads         chan agentproto.Load
	healthReports *healthReporter
}

// runSession returns why the session ended.
func (a *agent) runSession(ctx context.Context, conn net.Conn) (joined bool, err error) {
	defer conn.Close()
	place := supervisor.Place{Host: a.Name, ClusterDir: a.Dir}
	if socket := a.link.socket; socket != "" && !a.relay.serving {
		place.ClusterDir = filepath.Dir(socket)
	}
	jobs, err := a.supervisorSession(ctx, place)
	if err != nil {
		return false, fmt.Errorf("cannot reach the supervisor: %w", err)
	}
	s := &session{agent: a, conn: conn, controller: agentproto.ToController(conn), jobs: jobs, loads: make(chan agentproto.Load, 1)}
	s.healthReports = &healthReporter{check: a.health, controller: s.controller}
	var parts sync.WaitGroup
	defer parts.Wait()
	lasting, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(lasting, func() {
		s.controller.Close()
		jobs.Close()
	})
	load, err := s.join()
	if err != nil {
		return false, err
	}
	leader := a.link.known()[0]
	a.log.Info("joined the cluster", "controller", leader, "feature_level", s.level)
	a.relay.connect(ctx, leader)
	parts.Go(func() { end(s.passReports()) })
	parts.Go(func() { end(a.inventory.awaitChange(lasting)) })
	parts.Go(func() { s.reportLoad(lasting, load) })
	end(s.passCommands(ctx))
	return true, context.Cause(lasting)
}

// join returns the load that it reported, without the dynamic resources.
func (s *session) join() (agentproto.Load, error) {
	report, err := s.jobs.Receive()
	if report.Join == nil {
		return agentproto.Load{}, fmt.Errorf("the supervisor did not answer: %w", cmp.Or(err, errUnexpected))
	}
	join := report.Join
	join.Host, join.Attributes = s.Name, s.hardware()
	join.Location = locate(s.supervisor.Dir, s.Rig.BootID())
	s.level = min(join.Level.OrFirst(), version.Supported)
	join.Version, join.Level = version.String(), s.level
	agentproto.ShareEnv(s.jobs, s.level)
	if s.Attributes != nil {
		s.Attributes(&join.Attributes)
	}
	load := join.Load
	load.Values = s.loadIndices()
	join.Load, join.Health = s.withProbes(load), s.healthReports.join(join.Health)
	s.controller.Send(report)

	s.silence = greetWait
	command, err := s.receive()
	if command.Welcome == nil {
		return load, cmp.Or(err, errUnexpected)
	}
	s.configure(command.Welcome.Config)
	s.jobs.Send(command)
	return load, nil
}

var (
	errUnexpected     = errors.New("a message came out of turn")
	errSupervisorGone = errors.New("lost the supervisor")
)

func (s *session) receive() (agentproto.Command, error) {
	_ = s.conn.SetReadDeadline(time.Now().Add(s.silence)) // if the connection has ended, Receive says so
	command, err := s.controller.Receive()
	switch r := command.Refusal; {
	case r == nil:
	case r.Removed:
		err = fatal{errRemoved.Errorf("%s", r.Message)}
	default:
		err = fmt.Errorf("the controller refused host %s: %s", s.Name, r.Message)
		if r.Final {
			err = fatal{err}
		}
	}
	return command, err
}

func (s *session) configure(config agentproto.Config) {
	// Heartbeats answer load reports, and a change of interval takes one old interval to arrive.
	s.silence = max(cmp.Or(config.Silence, agentproto.DefaultSilence), 3*config.Interval, partitionWait)
	s.link.configure(config)
	s.probes.configure(config)
	s.health.configure(config.HealthCheck)
}

// passCommands opens streams under ctx, so that they outlive the session.
func (s *session) passCommands(ctx context.Context) error {
	for {
		command, err := s.receive()
		switch {
		case err != nil:
			return err
		case command.Open != nil:
			s.background.Go(func() { s.openStream(ctx, *command.Open) })
		case command.Config != nil:
			s.configure(*command.Config)
			s.jobs.Send(command)
		case command != agentproto.Command{}:
			s.jobs.Send(command)
		}
	}
}

func (s *session) passReports() error {
	for {
		report, err := s.jobs.Receive()
		if err != nil {
			return fmt.Errorf("%w: %w", errSupervisorGone, err)
		}
		if report.Health != nil {
			s.healthReports.update(report.Health)
			continue
		}
		if report.Load == nil {
			s.controller.Send(report)
			continue
		}
		select {
		case s.loads <- *report.Load:
		default: // the last reading is still being taken
		}
	}
}

// reportLoad adds the machine's readings to each of the supervisor's, and repeats them when a probe has news.
func (s *session) reportLoad(ctx context.Context, load agentproto.Load) {
	for {
		select {
		case <-ctx.Done():
			return
		case load = <-s.loads:
			load.Values = s.loadIndices()
			s.sendLoad(load)
		case <-s.health.changed:
			s.healthReports.update(nil)
		case <-s.probes.changed:
			s.sendLoad(load)
			sleep(ctx, leastLoadInterval)
		}
	}
}

func (s *session) sendLoad(load agentproto.Load) {
	load = s.withProbes(load)
	s.controller.Send(agentproto.Report{Load: &load})
}

func (s *session) withProbes(load agentproto.Load) agentproto.Load {
	load.Values = slices.Concat(load.Values, s.probes.values())
	return load
}
