package sched_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
)

// listedGPUs has a GPU of 100 MB for each model.
func listedGPUs(models ...string) *resmgr.Devices {
	d := &resmgr.Devices{ListsGPUs: true}
	for i, model := range models {
		d.GPUs = append(d.GPUs, resmgr.GPU{ID: strconv.Itoa(i), Model: model, Memory: 100 * resmgr.One})
	}
	return d
}

func (w *world) drawDevices() *resmgr.Devices {
	if !w.devices || w.oneIn(10) {
		return nil
	}
	d := pick(w, listedGPUs("A", "B"), listedGPUs("A", "A"), listedGPUs("B"), &resmgr.Devices{})
	d.CPUs = pick(w, []string{"0,4 1,5", "2,6 3,7"}, []string{"0 1 2"}, nil)
	return d
}

func (w *world) drawDeviceRequest() string {
	if !w.devices {
		return ""
	}
	return pick(w, " rusage[gpu=1]", "", " rusage[gpu=2]", " rusage[gpu=0.5]", " rusage[ngpus_physical=0.4/task]", " select[ngpus>1]") +
		pick(w, "", "", " gpu[mode=shared]", " gpu[gmodel=B]", " gpu[j_exclusive=no:gmem=40]", " gpu[gmem=60]") +
		pick(w, "", "", " affinity[core]", " affinity[thread(2)]")
}

func TestNoTwoRunningJobsShareAnExclusiveDevice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.devices = true
		for in := range w.history {
			if w.oneIn(4) {
				w.core, _ = w.restore(w.core.Checkpoint())
			}
			for _, d := range w.round(withOneForcedStart(in)).Decisions {
				requireOwnDevices(t, w.core, d)
			}
			requireNoDeviceOverfilled(t, w.core)
		}
	})
}

// withOneForcedStart leaves out those that were worked out before the first took effect, as the store would.
func withOneForcedStart(in sched.Input) sched.Input {
	forced := 0
	in.Changes = slices.DeleteFunc(in.Changes, func(change sched.Change) bool {
		_, isForced := change.(sched.Running)
		if isForced {
			forced++
		}
		return isForced && forced > 1
	})
	return in
}

// requireOwnDevices checks that a dispatch names as many GPUs as it reserves, and only those of its hosts that suit it.
func requireOwnDevices(t *rapid.T, c *sched.Core, d sched.Decision) {
	for _, ch := range d.Allocation.Charges {
		if ch.Devices == "" || ch.Resource != "gpu" {
			continue
		}
		job, _ := c.Job(d.Job)
		host, _ := c.Host(ch.Host)
		ids, settings := strings.Split(ch.Devices, ","), must(resreq.Parse(job.Job.Requirement)).GPU
		suiting := slices.DeleteFunc(host.Devices, func(g sched.DeviceUse) bool {
			return g.Resource != "gpu" || !slices.Contains(ids, g.ID) || g.Model != "" && settings.Model != "" && g.Model != settings.Model
		})
		if want := int((ch.Amount + resmgr.One - 1) / resmgr.One); len(ids) != want || len(suiting) != want || ch.Shared != settings.Shared() {
			t.Fatalf("%v is for %q, and the host has %v", d, job.Job.Requirement, suiting)
		}
	}
}

// requireNoDeviceOverfilled reads only the allocations of the jobs that run.
func requireNoDeviceOverfilled(t *rapid.T, c *sched.Core) {
	type use struct {
		part    resmgr.Amount
		sharers int
		jobs    []sched.JobRef
	}
	uses := map[string]use{}
	for job := range c.Jobs() {
		for _, ch := range job.Allocation.Charges {
			if job.State != "RUN" || ch.Devices == "" {
				continue
			}
			for id := range strings.SplitSeq(ch.Devices, ",") {
				name := fmt.Sprintf("%s %s of %s", ch.Resource, id, ch.Host)
				u := uses[name]
				if ch.Shared {
					u.sharers++
				} else {
					u.part += min(ch.Amount, resmgr.One)
				}
				u.jobs = append(u.jobs, job.Ref)
				uses[name] = u
				if u.part > resmgr.One || u.part > 0 && u.sharers > 0 {
					t.Fatalf("the jobs %v all run on %s", u.jobs, name)
				}
			}
		}
	}
}

// devices reads gpus=A,B or gpus=counted, and cpus="0,4 1,5;2,6 3,7".
func (f fields) devices() *resmgr.Devices {
	if !f.has("gpus") && !f.has("cpus") {
		return nil
	}
	d := listedGPUs(f.list("gpus")...)
	if f["gpus"] == "counted" {
		d = &resmgr.Devices{}
	}
	d.CPUs = strings.FieldsFunc(f["cpus"], func(r rune) bool { return r == ';' })
	return d
}

// refDevices is what a job of the plain picker asks of each host's GPUs, and of its cores for each slot.
type refDevices struct {
	gpus, cores int
	model       string
	shared      bool
}

// Each host of the plain picker has these.
var (
	refModels = []string{"A", "B", "A"}
	refCores  = []string{"0 1", "2 3"}
)

func (w *world) drawRefDevices() refDevices {
	if !w.devices || w.oneIn(3) {
		return refDevices{}
	}
	return refDevices{gpus: w.between(0, 2), cores: pick(w, 0, 0, 1, 2), model: pick(w, "", "A", "B"), shared: w.oneIn(3)}
}

func refHostDevices() *resmgr.Devices {
	d := listedGPUs(refModels...)
	d.CPUs = refCores
	return d
}

func (d refDevices) requirement() (text string) {
	if d.gpus > 0 {
		text += fmt.Sprintf(" rusage[gpu=%d]", d.gpus)
	}
	if d.model != "" {
		text += " gpu[gmodel=" + d.model + "]"
	}
	if d.shared {
		text += " gpu[mode=shared]"
	}
	if d.cores > 0 {
		text += fmt.Sprintf(" affinity[core(%d)]", d.cores)
	}
	return text
}

// pickGPUs returns those that the job would get beside the runs, as "host:index", and false if they are too few.
func (d refDevices) pickGPUs(runs []refRun, host string) (picked []string, ok bool) {
	users := map[string]int{}
	for i, model := range refModels {
		name, free := fmt.Sprint(host, ":", i), d.model == "" || d.model == model
		for _, run := range runs {
			if slices.Contains(run.gpus, name) {
				free = free && d.shared && run.devices.shared
				users[name]++
			}
		}
		if free {
			picked = append(picked, name)
		}
	}
	if len(picked) < d.gpus {
		return nil, false
	}
	slices.SortStableFunc(picked, func(a, b string) int { return users[a] - users[b] })
	return slices.Sorted(slices.Values(picked[:d.gpus])), true
}

// limit cuts slots to what the host's devices allow.
func (d refDevices) limit(slots int, runs []refRun, host string) int {
	if d == (refDevices{}) {
		return slots
	}
	if _, ok := d.pickGPUs(runs, host); !ok {
		return 0
	}
	free := len(strings.Fields(strings.Join(refCores, " ")))
	for _, run := range runs {
		for _, seat := range run.seats {
			if seat.Host == host {
				free -= seat.Slots * run.devices.cores
			}
		}
	}
	if d.cores > 0 {
		return min(slots, free/d.cores)
	}
	return slots
}

func gpusIn(a sched.Allocation) (names []string) {
	for _, ch := range a.Charges {
		for id := range strings.SplitSeq(ch.Devices, ",") {
			if ch.Resource == "gpu" {
				names = append(names, ch.Host+":"+id)
			}
		}
	}
	return names
}
