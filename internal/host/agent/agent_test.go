//go:build linux

package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

func TestMain(m *testing.M) {
	supervisor.Init()
	m.Run()
}

// cluster is controllers that do no more than enrol and welcome one host.
type cluster struct {
	*testing.T
	authority *pki.Authority
	leader    atomic.Pointer[string]
	// mute leaves load reports unanswered.
	mute atomic.Bool
	// joins has the address of each join's controller, and grants the expiry of the certificate of each applicant.
	joins  chan string
	grants chan time.Time

	mu     sync.Mutex
	record pki.HostRecord
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	authority, err := pki.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{T: t, authority: authority, joins: make(chan string, 1000), grants: make(chan time.Time, 1000)}
}

func (c *cluster) HostRecord(string) pki.HostRecord {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record
}

func (*cluster) IsWithdrawn(pki.Token) bool { return false }

func (c *cluster) Enrol(e pki.Enrolment) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record, err = c.record.Enrol(e)
	return err
}

// listen returns the address of a new listener. With no serve, it leaves its callers hanging.
func (c *cluster) listen(serve func(conn *tls.Conn, address string)) string {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", c.authority.ServerConfig())
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { listener.Close() })
	go func() {
		for serve != nil {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn.(*tls.Conn), listener.Addr().String())
		}
	}()
	return listener.Addr().String()
}

func (c *cluster) serve(conn *tls.Conn, address string) {
	defer conn.Close()
	hello, err := rpc.ReadHello(conn)
	if leader := *c.leader.Load(); err != nil || leader != address {
		_ = rpc.Answer(conn, hello, rpc.Welcome{Err: wire.ErrUnavailable.Errorf("not the leader"), Leader: leader})
		return
	}
	_ = rpc.Answer(conn, hello, rpc.Welcome{})
	if hello.Role != rpc.RoleEnrol {
		c.serveAgent(conn, address)
	} else if state := conn.ConnectionState(); c.authority.ServeEnrolment(conn, pki.Peer(state), c) == nil && len(state.PeerCertificates) > 0 {
		c.grants <- state.PeerCertificates[0].NotAfter
	}
}

func (c *cluster) serveAgent(conn net.Conn, address string) {
	agent := agentproto.ToAgent(conn)
	for report, err := agent.Receive(); err == nil && *c.leader.Load() == address; report, err = agent.Receive() {
		if report.Join != nil {
			agent.Send(agentproto.Command{Welcome: &agentproto.Welcome{Config: agentproto.Config{Interval: 20 * time.Millisecond, Silence: time.Second}}})
			c.joins <- address
		} else if !c.mute.Load() {
			agent.Send(agentproto.Command{})
		}
	}
}

func (c *cluster) runAgent(addresses ...string) {
	options := Options{Name: "h1", Dir: c.TempDir(), Join: addresses, Token: c.authority.Token(pki.Host, time.Hour).String(), KillOnExit: true}
	ctx, stop := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- Run(ctx, options) }()
	c.Cleanup(func() {
		stop()
		if err := <-result; err != nil {
			c.Error(err)
		}
	})
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(45 * time.Second):
		t.Fatal("timed out")
	}
	return value
}

func TestAgentFollowsTheLeaderPastAHungController(t *testing.T) {
	c := newCluster(t)
	hung, named, unnamed := c.listen(nil), c.listen(c.serve), c.listen(c.serve)
	c.leader.Store(&unnamed)
	c.runAgent(hung, named)
	for _, leader := range []string{unnamed, named, unnamed} {
		c.leader.Store(&leader)
		for receive(t, c.joins) != leader {
		}
	}
}

func TestAddressOfAnotherClusterIsPassedOver(t *testing.T) {
	c := newCluster(t)
	authority, err := pki.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	other := &cluster{T: t, authority: authority}
	strangers := make(chan struct{}, 1000)
	foreign := other.listen(func(conn *tls.Conn, _ string) {
		defer conn.Close()
		_ = conn.Handshake() // the agent breaks it off
		strangers <- struct{}{}
	})
	own := c.listen(c.serve)
	c.leader.Store(new(""))
	c.runAgent(foreign, own)
	receive(t, strangers)
	receive(t, strangers)
	c.leader.Store(&own)
	receive(t, c.joins)
}

func TestSearchEndsOnlyOnTheClustersWord(t *testing.T) {
	var (
		denied   = answer{err: fatal{wire.ErrDenied.Errorf("revoked")}}
		foreign  = answer{err: fatal{pki.ErrForeign}}
		down     = answer{err: net.ErrClosed}
		electing = answer{err: wire.ErrUnavailable.Errorf("no leader")}
		follower = answer{err: electing.err, welcome: rpc.Welcome{Leader: "a"}}
	)
	for name, c := range map[string]struct {
		a, b     answer
		searched time.Duration
		want     error
	}{
		"one foreign":           {foreign, down, time.Hour, nil},
		"all foreign":           {foreign, foreign, 0, foreign.err},
		"the leader denies":     {denied, follower, 0, denied.err},
		"a stray denies":        {denied, electing, time.Hour, nil},
		"a denial, unconfirmed": {denied, down, 0, nil},
		"a denial that lasts":   {denied, down, time.Hour, denied.err},
		"denied and foreign":    {denied, foreign, 0, denied.err},
	} {
		c.a.address, c.b.address = "a", "b"
		if got := verdict([]string{"a", "b"}, map[string]answer{"a": c.a, "b": c.b}, c.searched); !errors.Is(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLocationTellsDirectoriesApart(t *testing.T) {
	dir := t.TempDir()
	before := locate(dir, "boot")
	other := locate(t.TempDir(), "boot")
	if err := os.WriteFile(filepath.Join(dir, "journal"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if after := locate(dir, "boot"); after != before || other == before {
		t.Errorf("a directory is at %s and then at %s, and another at %s", before, after, other)
	}
}

func TestAgentGivesUpASilentController(t *testing.T) {
	c := newCluster(t)
	address := c.listen(c.serve)
	c.leader.Store(&address)
	c.mute.Store(true)
	c.runAgent(address)
	receive(t, c.joins)
	receive(t, c.joins)
}

func TestCertificateRenewsItself(t *testing.T) {
	c := newCluster(t)
	c.authority.Lifetime = 12 * time.Second
	address := c.listen(c.serve)
	c.leader.Store(&address)
	c.runAgent(address)
	if first, second := receive(t, c.grants), receive(t, c.grants); !second.After(first) {
		t.Errorf("the certificates expire at %v and %v", first, second)
	}
}

func TestModelName(t *testing.T) {
	for description, want := range map[string]string{
		"Intel(R) Xeon(R) CPU E5-2650 v4 @ 2.20GHz": "Intel_Xeon_E5_2650_v4",
		"AMD EPYC 7763 64-Core Processor":           "AMD_EPYC_7763",
	} {
		if got := modelName(description); got != want {
			t.Errorf("%q gives %q, want %q", description, got, want)
		}
	}
}
