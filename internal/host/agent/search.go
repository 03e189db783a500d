//go:build linux

package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"iter"
	"net"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

const (
	// headStart is how long the last leader has to answer before the other controllers are asked.
	headStart = 50 * time.Millisecond
	// denialWait is how long a denial that no other controller confirms must last before it is believed.
	denialWait = 10 * time.Second
)

// answer is the outcome of one greeting.
type answer struct {
	address string
	welcome rpc.Welcome
	conn    net.Conn
	err     error
}

// findLeader returns the answer of the controller that leads.
func (l *link) findLeader(ctx context.Context, config *tls.Config, role rpc.Role) (answer, error) {
	began, latest, warned := time.Now(), map[string]answer{}, map[string]bool{}
	for a := range l.ask(ctx, l.known(), config, role) {
		if a.err == nil {
			l.prefer(a.address)
			return a, nil
		}
		latest[a.address] = a
		if err := verdict(l.known(), latest, time.Since(began)); err != nil {
			return answer{}, err
		}
		// A controller that is just starting is not worth a warning.
		if !warned[a.address] && (isFatal(a.err) || time.Since(began) > longestPause) {
			warned[a.address] = true
			l.log.Warn("waiting for a controller", "address", a.address, "error", a.err)
		}
	}
	return answer{}, ctx.Err()
}

// ask yields the answers of the controllers at addresses, and of any new leader that they name, until ctx ends.
// Each is asked at its own pace until it accepts, so one that is cut off delays nothing.
func (l *link) ask(ctx context.Context, addresses []string, config *tls.Config, role rpc.Role) iter.Seq[answer] {
	return func(yield func(answer) bool) {
		var askers sync.WaitGroup
		defer askers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers := make(chan answer)
		begin := func(address string, delay time.Duration) {
			askers.Go(func() { l.keepAsking(ctx, address, delay, config, role, answers) })
		}
		for i, address := range addresses {
			begin(address, headStart*time.Duration(min(i, 1)))
		}
		for {
			select {
			case <-ctx.Done():
				return
			case a := <-answers:
				if l.learn(a.welcome.Leader) {
					begin(a.welcome.Leader, 0)
				}
				if !yield(a) {
					return
				}
			}
		}
	}
}

func (l *link) keepAsking(ctx context.Context, address string, delay time.Duration, config *tls.Config, role rpc.Role, answers chan<- answer) {
	sleep(ctx, delay)
	hello := rpc.Hello{Role: role}
	for retry := new(backoff); ctx.Err() == nil; retry.wait(ctx) {
		a := l.greet(ctx, address, config, hello)
		hello.KnownLeader = a.welcome.Leader
		select {
		case answers <- a:
			if a.err == nil {
				return
			}
		case <-ctx.Done():
			if a.err == nil {
				a.conn.Close()
			}
		}
	}
}

// verdict returns the error that ends a search, or nil while any address may yet lead to the cluster. One that
// answers wrongly, as for another cluster, is only a bad address.
func verdict(addresses []string, latest map[string]answer, searched time.Duration) error {
	var refusal, denial answer
	allRefuse := true
	for _, address := range addresses {
		switch a := latest[address]; {
		case !isFatal(a.err):
			allRefuse = false
		case errors.Is(a.err, wire.ErrDenied) || errors.Is(a.err, errRemoved):
			denial = a
		default:
			refusal = a
		}
	}
	switch {
	case denial.err != nil && (allRefuse || isConfirmed(denial.address, latest, searched)):
		return denial.err
	case allRefuse:
		return refusal.err
	}
	return nil
}

// isConfirmed reports whether the controller at address speaks for the cluster: the others say that it leads, or
// none of them has answered for long.
func isConfirmed(address string, latest map[string]answer, searched time.Duration) bool {
	named, disputed := false, false
	for _, a := range latest {
		if a.welcome.Leader == address {
			named = true
		} else if errors.Is(a.err, wire.ErrUnavailable) {
			disputed = true
		}
	}
	return !disputed && (named || searched > denialWait)
}
