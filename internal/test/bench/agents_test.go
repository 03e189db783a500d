//go:build linux

package bench

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
)

// simulatedAgent speaks the agent's protocol over mutual TLS, and runs nothing.
type simulatedAgent struct {
	name, address string
	credentials   *pki.Credentials
}

func (a *simulatedAgent) greet(config *tls.Config, role rpc.Role) (net.Conn, error) {
	conn, err := tls.Dial("tcp", a.address, config)
	if err != nil {
		return nil, err
	}
	if _, err = rpc.Greet(conn, rpc.Hello{Role: role, Host: a.name}); err != nil {
		conn.Close()
	}
	return conn, err
}

func (a *simulatedAgent) enrol(dir string, token pki.Token) (err error) {
	if a.credentials, err = pki.OpenCredentials(filepath.Join(dir, a.name), a.name); err != nil {
		return err
	}
	conn, err := a.greet(token.ClientConfig(), rpc.RoleEnrol)
	if err != nil {
		return err
	}
	defer conn.Close()
	return a.credentials.Enrol(conn, token)
}

// join tries once. The agent then reports its load until the connection ends, and calls lost.
func (a *simulatedAgent) join(lost func()) error {
	conn, err := a.greet(a.credentials.ClientConfig(), rpc.RoleAgent)
	if err != nil {
		return err
	}
	load := agentproto.Load{Values: []resmgr.NameValue{{Name: "r15s", Value: resmgr.Int(0)}, {Name: "mem", Value: resmgr.Int(200_000)}}}
	controller := agentproto.ToController(conn)
	controller.Send(agentproto.Report{Join: &agentproto.Join{
		Host: a.name, Instance: a.name, Load: load, Attributes: agentproto.Attributes{Type: "X86_64", CPUs: 64, Memory: 256_000},
	}})
	answer, err := controller.Receive()
	if answer.Welcome == nil {
		controller.Close()
		return cmp.Or(err, fmt.Errorf("refused: %v", answer.Refusal))
	}
	go func() {
		defer lost()
		defer controller.Close()
		for err == nil {
			time.Sleep(cmp.Or(answer.Welcome.Config.Interval, agentproto.DefaultInterval))
			controller.Send(agentproto.Report{Load: &load})
			_, err = controller.Receive()
		}
	}()
	return nil
}

func BenchmarkAgentsRejoin(b *testing.B) {
	address := "127.0.0.1:" + freePort(b)
	c := clustertest.Start(b, clustertest.Options{NoWorker: true, Args: []string{"--listen", address}})
	empty := residentBytes(b, c.Controller.PID(), "VmRSS")
	text, err := c.Client.Token(b.Context())
	check(b, err)
	token, err := pki.ParseToken(text)
	check(b, err)

	agents, dir := make([]simulatedAgent, 2000), b.TempDir()
	allAtOnce := func(act func(a *simulatedAgent) error) {
		errs := make([]error, len(agents))
		var all sync.WaitGroup
		for i := range agents {
			all.Go(func() { errs[i] = act(&agents[i]) })
		}
		all.Wait()
		check(b, errors.Join(errs...))
	}
	for i := range agents {
		agents[i] = simulatedAgent{name: fmt.Sprintf("node%04d", i), address: address}
		check(b, agents[i].enrol(dir, token))
	}
	allAtOnce(func(a *simulatedAgent) error { return a.join(func() {}) })

	c.Controller.Kill()
	c.Controller.Start()
	c.Hosts()
	var dropped atomic.Int64
	took := timed(func() { allAtOnce(func(a *simulatedAgent) error { return a.join(func() { dropped.Add(1) }) }) })
	time.Sleep(10 * time.Second)
	back := 0
	for _, h := range c.Hosts() {
		if h.Status == "ok" {
			back++
		}
	}
	report(b, "2,000 agents rejoin: time", milliseconds(took), "", figure{}, "")
	report(b, "2,000 agents rejoin: still there 10 s later", figure{value: float64(back - int(dropped.Load()))}, "", figure{}, "2000")
	perAgent := (residentBytes(b, c.Controller.PID(), "VmRSS") - empty) / float64(len(agents)) / 1024
	report(b, "2,000 agents rejoin: controller memory", figure{perAgent, "KB/agent"}, "", figure{}, "")
}
