package simdriver

import (
	"cmp"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// defaultStartDelay is how long an elastic host takes to join, if neither its pool nor the recording says.
const defaultStartDelay = time.Minute

// provider plays the part of the elastic pools' commands on a virtual clock. No start fails, and a stop takes no time.
type provider struct {
	pools []sched.ElasticPool
	// observed has each pool's usual delay in a recording.
	observed map[string]time.Duration
	// joins are in order of time.
	joins []pendingJoin
	// began has the start of each host that is not off, and spent the time of those that have stopped.
	began    map[string]int64
	spent    float64
	lastStop int64
	// send takes the changes that follow.
	send func(sched.Change)
}

type pendingJoin struct {
	at   int64
	host sched.ElasticHost
}

func (p *provider) nextTime() int64 {
	if len(p.joins) == 0 {
		return simNever
	}
	return p.joins[0].at
}

func (p *provider) poolOf(host sched.ElasticHost) (sched.ElasticPool, bool) {
	i := slices.IndexFunc(p.pools, func(pool sched.ElasticPool) bool { return pool.Name == host.Pool })
	if i < 0 {
		return sched.ElasticPool{}, false
	}
	return p.pools[i], true
}

// carryOut takes a decision, or the state that a host had at the outset.
func (p *provider) carryOut(host sched.ElasticHost, now int64, hasJoined bool) {
	if host.State == sched.ElasticStopping {
		p.stop(host, now, hasJoined)
		return
	}
	if p.began == nil {
		p.began = map[string]int64{}
	}
	p.began[host.Name] = now
	if host.State != sched.ElasticStarting {
		return
	}
	at := max(now, p.joinTime(host))
	i, _ := slices.BinarySearchFunc(p.joins, at+1, func(j pendingJoin, at int64) int { return cmp.Compare(j.at, at) })
	p.joins = slices.Insert(p.joins, i, pendingJoin{at, host})
}

// joinTime is when a host that is starting is expected.
func (p *provider) joinTime(host sched.ElasticHost) int64 {
	pool, _ := p.poolOf(host)
	delay := cmp.Or(pool.StartDelay, p.observed[host.Pool], defaultStartDelay)
	if pool.StartTimeout > 0 {
		delay = min(delay, pool.StartTimeout)
	}
	return host.Since + int64(delay)
}

func (p *provider) stop(host sched.ElasticHost, now int64, hasJoined bool) {
	p.joins = slices.DeleteFunc(p.joins, func(j pendingJoin) bool { return j.host.Name == host.Name })
	if began, known := p.began[host.Name]; known {
		p.spent += float64(now - began)
		p.lastStop = now
		delete(p.began, host.Name)
	}
	if hasJoined {
		p.send(sched.RemoveHost{Name: host.Name})
	}
	p.send(sched.ElasticHost{Name: host.Name, Pool: host.Pool})
}

// joinDue lets the hosts join whose time has come.
func (p *provider) joinDue(now int64) {
	for ; p.nextTime() <= now; p.joins = p.joins[1:] {
		p.join(p.joins[0].host)
	}
}

// join reports false if the host's pool is gone.
func (p *provider) join(host sched.ElasticHost) bool {
	pool, exists := p.poolOf(host)
	if exists {
		spec, load := pool.Expected(host.Name)
		p.send(spec)
		p.send(load)
	}
	return exists
}

// hours counts a host that is still there until end, or until the last one to stop has.
func (p *provider) hours(end int64) float64 {
	end = max(end, p.lastStop)
	starts := make([]int64, 0, len(p.began))
	for _, began := range p.began {
		starts = append(starts, began)
	}
	slices.Sort(starts) // A sum of floats depends on its order.
	total := p.spent
	for _, began := range starts {
		total += float64(max(0, end-began))
	}
	return total / float64(time.Hour)
}
