// Embed runs XCE's scheduler inside another program, with no controller, store or network.
// Two hosts join, four jobs compete for two licences, and a virtual clock drives the rounds.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

const runTime = 10 * time.Minute

var (
	bigmem  = resmgr.Definition{Name: "bigmem", Kind: resmgr.KindBool}
	licence = resmgr.Definition{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}
)

func main() {
	// The scheduler numbers its resources for itself. Values reach it by name.
	changes := []sched.Change{sched.Config{
		Resources: []resmgr.Definition{licence, bigmem},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(2)}}}},
	}}
	hosts, err := joinHosts("big1", "small1")
	if err != nil {
		log.Fatal(err)
	}
	changes = append(changes, hosts...)
	for i, selection := range []string{"bigmem", "!bigmem", "bigmem", "!bigmem"} {
		changes = append(changes, sched.Job{
			ID: int64(i + 1), User: "demo", Queue: "normal", Slots: 1, Requirement: selection + " rusage[vcs=1]",
		})
	}
	if err := schedule(changes); err != nil {
		log.Fatal(err)
	}
}

// joinHosts admits workers to a host table, and returns what the scheduler must learn of them.
func joinHosts(names ...string) (changes []sched.Change, err error) {
	catalog, err := resmgr.NewCatalog(bigmem, licence)
	if err != nil {
		return nil, err
	}
	rows := []workermgr.HostConfig{
		{Match: "big*", Slots: 16, Resources: []resmgr.NameValue{{Name: "bigmem", Value: resmgr.Bool(true)}}},
		{Match: "default"},
	}
	table, err := workermgr.New(workermgr.Config{Catalog: catalog, Hosts: rows}, workermgr.Options{
		AfterJoin: func(h workermgr.Host) {
			fmt.Printf("%s joined with %d slots\n", h.Name, h.Slots)
			changes = append(changes, wire.HostChange(h))
		},
	})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if _, _, err := table.Join(workermgr.Worker{Name: name, Attributes: workermgr.Attributes{CPUs: 4}}); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// schedule runs rounds until nothing changes. Each job that starts is reported finished runTime later.
func schedule(changes []sched.Change) error {
	core := sched.New()
	for now := time.Duration(0); len(changes) > 0; now += runTime {
		outcome, err := core.Round(sched.Input{Now: int64(now), Changes: changes})
		if err != nil {
			return err
		}
		for _, warning := range outcome.Warnings {
			log.Print(warning)
		}
		changes = nil
		for _, d := range outcome.Decisions {
			if d.Kind == sched.Dispatch {
				fmt.Printf("at %v job %s starts on %s\n", now, d.Job, d.Allocation.Hosts[0].Host)
				changes = append(changes, sched.Finish{Job: d.Job, Done: true})
			} else {
				fmt.Printf("at %v job %s waits for %s\n", now, d.Job, d.Reason.Subject)
			}
		}
	}
	return nil
}
