package xcecmd

import (
	"time"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
)

// plan is what --dry-run prints. An empty queue or file, or a zero limit, is left to the cluster.
type plan struct {
	Name            string   `json:"name"`
	Queue           string   `json:"queue"`
	Slots           int      `json:"slots"`
	RunLimitSeconds float64  `json:"run_limit_s"`
	Stdout          string   `json:"stdout"`
	Stderr          string   `json:"stderr"`
	Requirement     string   `json:"resreq"`
	Ignored         []string `json:"ignored"`

	Command         string       `json:"command,omitzero"`
	OtherQueues     []string     `json:"other_queues,omitempty"`
	MaxSlots        int          `json:"max_slots,omitzero"`
	Array           []indexRange `json:"array,omitempty"`
	Throttle        int          `json:"throttle,omitzero"`
	Project         string       `json:"project,omitzero"`
	JobGroup        string       `json:"job_group,omitzero"`
	Application     string       `json:"application,omitzero"`
	Hooks           string       `json:"hooks,omitzero"`
	Hosts           []string     `json:"hosts,omitempty"`
	Reservation     string       `json:"reservation,omitzero"`
	Exclusive       bool         `json:"exclusive,omitzero"`
	Held            bool         `json:"held,omitzero"`
	Rerunnable      bool         `json:"rerunnable,omitzero"`
	Priority        int          `json:"priority,omitzero"`
	Dependency      string       `json:"dependency,omitzero"`
	Begin           time.Time    `json:"begin,omitzero"`
	Deadline        time.Time    `json:"deadline,omitzero"`
	CPULimitSeconds float64      `json:"cpu_limit_s,omitzero"`
	MemoryLimit     string       `json:"memory_limit,omitzero"`
	Stdin           string       `json:"stdin,omitzero"`
	Dir             string       `json:"cwd,omitzero"`

	Forecast *view.Forecast `json:"forecast,omitempty"`
}

type indexRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
	Step  int `json:"step"`
}

func newPlan(r bsub.Request) plan {
	r.Submission, _ = submission.Expand(r.Submission) // its requirements have been parsed once already
	return plan{
		Name: r.Name, Queue: r.Queue, Slots: max(r.Slots, 1), RunLimitSeconds: r.RunLimit.Seconds(),
		Stdout: r.Stdout, Stderr: r.Stderr, Requirement: r.Requirement(), Ignored: append([]string{}, r.Ignored...),
		Command: r.Command, OtherQueues: r.OtherQueues, MaxSlots: r.MaxSlots,
		Array: view.All(r.Array, func(r sched.Range) indexRange { return indexRange(r) }), Throttle: r.Throttle,
		Project: r.Project, JobGroup: r.Labels.JobGroup, Hosts: r.Hosts, Exclusive: r.Exclusive, Held: r.Held, Rerunnable: r.Rerunnable,
		Reservation: r.Reservation, Priority: r.Priority, Dependency: r.Dependency, Begin: r.Begin, Deadline: r.Deadline,
		CPULimitSeconds: r.CPULimit.Seconds(), MemoryLimit: r.MemoryLimit, Stdin: r.Stdin, Dir: r.Dir,
		Application: r.Labels.Application, Hooks: r.Hooks,
	}
}
