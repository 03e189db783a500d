//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func number(name string, n int64) resmgr.NameValue {
	return resmgr.NameValue{Name: name, Value: resmgr.Int(n)}
}

func caps(name string, n int64) []resmgr.NameValue { return []resmgr.NameValue{number(name, n)} }

// limitedFarm has 1,000 hosts and 1,000 classes: 50 users, each with 20 requirements.
type limitedFarm struct {
	farm
	affiliation *sched.Affiliation
}

const limitedHosts, limitedUsers = 1000, 50

func newLimitedFarm(b *testing.B, slots int, limits []sched.Limit, groups []sched.JobGroupLimit) *limitedFarm {
	f := &limitedFarm{farm: farm{b: b, core: sched.New(), random: rand.New(rand.NewPCG(1, 2)), now: 1}}
	changes := []sched.Change{sched.Config{Limits: limits, Queues: []sched.Queue{{Name: "normal"}}}}
	for _, g := range groups {
		changes, f.affiliation = append(changes, g), &sched.Affiliation{JobGroup: g.Group}
	}
	for i := range limitedHosts {
		changes = append(changes, sched.Host{Name: fmt.Sprintf("node%05d", i), Slots: slots, Values: caps("maxmem", 128_000)})
	}
	f.settle(append(changes, f.jobs(100_000)...))
	return f
}

func (f *limitedFarm) jobs(count int) []sched.Change {
	changes := make([]sched.Change, count)
	for i := range changes {
		f.lastID++
		class := f.random.IntN(farmClasses)
		changes[i] = sched.Job{
			ID: f.lastID, User: fmt.Sprint("user", class%limitedUsers), Requirement: fmt.Sprintf("rusage[mem=%d]", 1000+class),
			RunLimit: time.Duration(1+class%24) * time.Hour, Affiliation: f.affiliation,
		}
	}
	return changes
}

// BenchmarkCoreLimits has hosts of 100 slots, most of which a limit keeps idle. Its baseline has 8 slots and no limit.
// Each round has 10 finishes and 10 submissions.
func BenchmarkCoreLimits(b *testing.B) {
	const turns, rounds, target = 10, 20, "<= 3"
	compare := func(work string, limits []sched.Limit, groups ...sched.JobGroupLimit) {
		farms := [2]*limitedFarm{newLimitedFarm(b, 100, limits, groups), newLimitedFarm(b, 8, nil, nil)}
		var took [2]time.Duration
		for range turns {
			for i, f := range farms {
				for range rounds {
					took[i] += sum(f.settle(append(f.finishes(10), f.jobs(10)...)))
				}
			}
		}
		report(b, "Core round, limit "+work, milliseconds(took[0]/(turns*rounds)), "no limit", milliseconds(took[1]/(turns*rounds)), target)
	}
	compare("per host", []sched.Limit{{PerHost: true, Caps: caps("slots", 8)}})
	compare("per queue and host", []sched.Limit{{PerHost: true, PerQueue: true, Hosts: []string{"node*"}, Caps: caps("jobs", 8)}})
	compare("per user and host", []sched.Limit{{PerHost: true, PerUser: true, Caps: caps("slots", 1)}})
	compare("per host, of memory", []sched.Limit{{PerHost: true, Caps: caps("mem", 12_000)}})
	compare("on a set of hosts", []sched.Limit{{Hosts: []string{"node*"}, Caps: caps("slots", 8*limitedHosts)}})
	compare("per user", []sched.Limit{{PerUser: true, Caps: caps("slots", 8*limitedHosts/limitedUsers)}})
	compare("of a job group", nil, sched.JobGroupLimit{Group: "/all", Jobs: 8 * limitedHosts})
}
