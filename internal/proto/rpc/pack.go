package rpc

import (
	"slices"
	"strconv"

	"github.com/myxce/xce/wire"
)

// OpSubmitPack submits jobs in order, up to the first that is refused. It needs version.Second of the controller.
const OpSubmitPack Op = "submit-pack"

// MaxPack is the most jobs of one Pack.
const MaxPack = 1000

// Pack is a stretch of the jobs that share a request's key.
type Pack struct {
	// First is the number of jobs before these.
	First int
	Jobs  []PackedJob
}

// PackedJob is one job of a Pack.
type PackedJob struct {
	Submission wire.Submission
	// SameEnv stands for the environment of the job before.
	SameEnv bool
}

// PackAnswer answers the first jobs of a Pack, and at least one. The client sends the others again.
type PackAnswer struct {
	Receipts []wire.Receipt
	// Refusal is that of the job after those with receipts.
	Refusal *wire.Error
}

// PackKey is the key of one job of a pack. The job has the same if it is sent alone.
func PackKey(key string, number int) string { return key + "/" + strconv.Itoa(number) }

// NewPack sends an environment once for all the jobs in a row that have it.
func NewPack(first int, jobs []wire.Submission) *Pack {
	p := &Pack{First: first, Jobs: make([]PackedJob, len(jobs))}
	for i, job := range jobs {
		same := i > 0 && slices.Equal(job.Env, jobs[i-1].Env)
		if same {
			job.Env = nil
		}
		p.Jobs[i] = PackedJob{Submission: job, SameEnv: same}
	}
	return p
}

// ShareEnv gives each job its environment back. They then share slices, which nothing may alter.
func (p Pack) ShareEnv() {
	for i := 1; i < len(p.Jobs); i++ {
		if p.Jobs[i].SameEnv {
			p.Jobs[i].Submission.Env = slices.Clip(p.Jobs[i-1].Submission.Env)
		}
	}
}
