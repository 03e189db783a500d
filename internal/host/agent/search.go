//go:build linux

package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"iter"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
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

// search is how the controllers are asked who leads.
type search struct {
	config *tls.Config
	role   rpc.Role
	// lost is the address of the leader that the worker last had, if any.
	lost string
	// spread is how long a worker of a large farm holds back, since all of them search at once, and each question costs
	// a handshake. It is 0 in a small farm.
	spread time.Duration
}

func (l *link) searchAfter(lost string) search {
	return search{config: l.tlsConfig(), role: rpc.RoleAgent, lost: lost, spread: l.suspicion() - 2*agentproto.DefaultQuiet}
}

// delays says when to ask each address. The first, being the likeliest leader, is asked at once. In a large farm one
// other soon follows, and the rest only if that one fails or is slow. There a search that leaves out a silent leader has
// no likeliest, and is shared among all.
func (s search) delays(addresses []string) []time.Duration {
	delays := slices.Repeat([]time.Duration{headStart + s.spread}, len(addresses))
	others := delays
	if len(addresses) > 0 && (s.spread == 0 || slices.Contains(addresses, s.lost)) {
		delays[0], others = 0, delays[1:]
	}
	if len(others) > 0 {
		others[rand.N(len(others))] = headStart + upTo(s.spread/4)
	}
	return delays
}

// hello is the first one to address. In a large farm it has a follower wait for news of the lost leader's successor,
// which saves a handshake, but delays the word that confirms a denial.
func (s search) hello(address string) rpc.Hello {
	if s.spread > 0 && address != s.lost {
		return rpc.Hello{Role: s.role, KnownLeader: s.lost}
	}
	return rpc.Hello{Role: s.role}
}

// isNews reports whether a is a reason to ask the remaining controllers at once.
func (s search) isNews(a answer) bool {
	return s.spread > 0 && a.err != nil && (a.address != s.lost || a.welcome.Leader != "")
}

func upTo(d time.Duration) time.Duration { return rand.N(d + 1) }

// findLeader returns the answer of the controller that leads.
func (l *link) findLeader(ctx context.Context, s search) (answer, error) {
	began, latest, warned := time.Now(), map[string]answer{}, map[string]bool{}
	for a := range l.ask(ctx, l.known(), s) {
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
func (l *link) ask(ctx context.Context, addresses []string, s search) iter.Seq[answer] {
	return func(yield func(answer) bool) {
		var askers sync.WaitGroup
		defer askers.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		answers := make(chan answer)
		unhurried, hurry := context.WithCancel(ctx)
		defer hurry()
		begin := func(address string, delay time.Duration) {
			askers.Go(func() {
				sleep(unhurried, delay)
				l.keepAsking(ctx, address, s, answers)
			})
		}
		for i, delay := range s.delays(addresses) {
			begin(addresses[i], delay)
		}
		for {
			select {
			case <-ctx.Done():
				return
			case a := <-answers:
				if s.isNews(a) {
					hurry()
				}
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

func (l *link) keepAsking(ctx context.Context, address string, s search, answers chan<- answer) {
	hello := s.hello(address)
	for retry := new(backoff); ctx.Err() == nil; retry.wait(ctx) {
		a := l.greet(ctx, address, s.config, hello)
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
		if a.welcome.Leader != "" {
			sleep(ctx, s.spread) // that one is being asked
		} else {
			sleep(ctx, upTo(s.spread/2))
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
