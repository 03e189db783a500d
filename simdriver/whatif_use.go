package simdriver

import (
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// Use is the most that any attempt of a job, or any element of an array, was seen to use. A zero field is not known.
type Use struct {
	Run time.Duration
	// CPUs is CPU time over run time.
	CPUs float64
	// Memory is the peak, in MB. A recording measures it by host, so there it is an estimate: the job's reservation
	// times the greatest share of all reservations that was in use on its hosts.
	Memory resmgr.Amount
}

// editJob gives the scenario its say about a submission or a change.
func (s *simulation) editJob(spec *sched.Job) {
	if s.scenario.EditJob != nil {
		*spec = s.scenario.EditJob(*spec, s.workload.useOf(spec.ID))
	}
}

// useOf takes the core's id.
func (w *Workload) useOf(id int64) Use {
	if w.trace == nil {
		return w.jobs[id].use()
	}
	job := &w.trace.Jobs[id-1]
	use := Use{Run: job.Run}
	if d := job.Detail; d != nil && job.Run > 0 {
		use.CPUs = float64(d.CPUTime) / float64(job.Run)
		use.Memory = resmgr.Amount(d.PeakMemory/1024) * resmgr.One / 1024
	}
	return use
}

func (j *recordedJob) use() Use {
	var use Use
	for i := range j.elements {
		element := &j.elements[i]
		use.Memory = max(use.Memory, element.actual.memory)
		for _, attempt := range element.attempts {
			if attempt.assumed {
				return Use{}
			}
			use.Run = max(use.Run, attempt.run)
			if attempt.run > 0 {
				use.CPUs = max(use.CPUs, float64(attempt.cpu)/float64(attempt.run))
			}
		}
	}
	return use
}

// memoryHolders has, by host, the elements that reserve memory there and all that each reserves.
type memoryHolders map[string]map[*recordedElement]resmgr.Amount

func (m memoryHolders) add(element *recordedElement) {
	var reserved resmgr.Amount
	for _, charge := range element.allocation.Charges {
		if charge.Resource == "mem" {
			reserved += charge.Amount
		}
	}
	if reserved == 0 {
		return
	}
	for _, placement := range element.allocation.Hosts {
		if m[placement.Host] == nil {
			m[placement.Host] = map[*recordedElement]resmgr.Amount{}
		}
		m[placement.Host][element] = reserved
	}
}

func (m memoryHolders) remove(element *recordedElement) {
	for _, placement := range element.allocation.Hosts {
		delete(m[placement.Host], element)
	}
}

// noteMemory shares a host's measured use among its jobs, in proportion to what they reserve.
func (x *extractor) noteMemory(load sched.Load) {
	held := x.load.held[loadKey{host: load.Host, resource: "mem"}]
	if held <= 0 {
		return
	}
	share := min(1, namedValue(load.Measured, "mem").Amount.Float()/held.Float())
	for element, reserved := range x.holders[load.Host] {
		element.actual.memory = max(element.actual.memory, resmgr.Amount(share*float64(reserved)))
	}
}
