package adaptive

import (
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// A user's history is one key of the Memory, with one integer for each ended job, oldest first.
const (
	maxHistory = 32
	// maxAlike keeps a flood of one kind of job from pushing out all others.
	maxAlike = 4
)

// runFloor is added to each run time, in seconds, so that nothing hangs on the ratio of two very short ones.
const runFloor = 10

// profile is what is remembered of a job before it runs.
type profile struct {
	// kind is a hash of its queue, and of its name without the digits.
	kind, slots uint16
	// limit is the logarithm of its run limit, or 0 if it has none.
	limit uint16
}

func profileOf(job *sched.Job) profile {
	const offset, prime = 2166136261, 16777619 // of FNV-1a
	hash := uint32(offset)
	for i := range len(job.Queue) {
		hash = (hash ^ uint32(job.Queue[i])) * prime
	}
	for i := range len(job.Name) {
		if c := job.Name[i]; c < '0' || c > '9' {
			hash = (hash ^ uint32(c)) * prime
		}
	}
	p := profile{kind: uint16(hash ^ hash>>16), slots: uint16(min(job.Slots, math.MaxUint16))}
	if job.RunLimit > 0 {
		p.limit = uint16(logOfRun(job.RunLimit))
	}
	return p
}

func logOfRun(d time.Duration) int64 { return log(int64(max(0, d)/time.Second) + runFloor) }

func pack(p profile, run int64) int64 {
	return int64(p.kind)<<48 | int64(p.slots)<<32 | int64(p.limit)<<16 | run
}

func unpack(entry int64) (p profile, run int64) {
	return profile{kind: uint16(entry >> 48), slots: uint16(entry >> 32), limit: uint16(entry >> 16)}, entry & math.MaxUint16
}

// learn counts failed and killed jobs too: what matters is how long a job holds its slots.
func learn(memory *sched.Memory, ending sched.Ending) {
	history, p := memory.Get(ending.Job.User), profileOf(&ending.Job)
	switch {
	case countAlike(history, p) >= maxAlike:
		oldest := slices.IndexFunc(history, p.describes)
		history = slices.Delete(history, oldest, oldest+1)
	case len(history) >= maxHistory:
		history = slices.Delete(history, 0, 1)
	}
	memory.Set(ending.Job.User, append(history, pack(p, logOfRun(ending.Ran)))...)
}

func (p profile) describes(entry int64) bool {
	past, _ := unpack(entry)
	return past == p
}

func countAlike(history []int64, p profile) (n int) {
	for _, entry := range history {
		if p.describes(entry) {
			n++
		}
	}
	return n
}
