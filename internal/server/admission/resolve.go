package admission

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Site is all that a request is resolved against.
type Site struct {
	Config *config.Config
	Level  version.Level
	// Admit is sched.Core.Admit, which applies the queue's and the profile's rules. A what-if calls the same.
	Admit func(sched.Job) (sched.Job, []string, error)
	// HostValues returns a host's attributes, or nil for a machine that is no worker.
	HostValues func(host string) []resmgr.NameValue
}

// Resolve works out what applies to a request at a site, and keeps what was asked beside that. Of job it reads
// what is no part of a request: the user, the submission host and the hosts to avoid. id is 0 for a new job.
// The store checks what depends on other jobs.
func Resolve(request wire.Submission, id int64, job state.Spec, site Site) (spec state.Spec, warnings []string, err error) {
	if err := Check(&request); err != nil {
		return spec, nil, err
	}
	if warnings, err = submission.ForLevel(&request, site.Level); err != nil {
		return spec, nil, err
	}
	asked, err := site.read(request, job.SubmitHost)
	if err != nil {
		return spec, nil, err
	}
	spec = state.Spec{Submission: request, User: job.User, SubmitHost: job.SubmitHost, AvoidHosts: job.AvoidHosts, Requirement: asked.Requirement}
	spec.Submission.Requirements, spec.Submission.MemoryLimit = nil, ""
	if site.Level >= version.Second {
		spec.Asked = &asked
	}
	if err := expand(&spec); err != nil {
		return spec, nil, wire.ErrInvalid.Errorf("%v", err)
	}
	doubts, err := site.applyQueue(&spec, id)
	if err != nil {
		return spec, nil, wire.ErrInvalid.Errorf("%v", err)
	}
	if err := site.applyLimits(&spec, asked); err != nil {
		return spec, nil, err
	}
	spec.Names = state.NameRule{Life: site.Config.CleanPeriod, Newest: site.Config.Jobs.NewestOfName}
	remarks, err := site.applyOptions(&spec)
	return spec, slices.Concat(warnings, doubts, remarks), err
}

// read puts a request in terms that no later change of the site's memory unit, or of a host, can alter.
func (s Site) read(request wire.Submission, submitHost string) (asked state.Asked, err error) {
	asked = state.Asked{
		DefaultQueue: request.Queue == "", Slots: request.Slots, MaxSlots: request.MaxSlots, Exclusive: request.Exclusive,
		RunLimit: request.RunLimit, CPULimit: request.CPULimit,
	}
	if asked.Requirement, err = s.merge(request.Requirements, submitHost); err != nil {
		return asked, wire.ErrInvalid.Errorf("%v", err)
	}
	if request.MemoryLimit != "" {
		mb, err := resreq.ParseMemory(request.MemoryLimit, s.Config.Sched.MemoryUnit)
		if err != nil {
			return asked, wire.ErrInvalid.Errorf("bad memory limit: %v", err)
		}
		asked.MemoryLimit = int64(math.Round(mb.Float() * (1 << 20)))
	}
	return asked, nil
}

// merge returns requirements as one canonical text.
func (s Site) merge(requirements []string, submitHost string) (string, error) {
	if len(requirements) == 0 {
		return "", nil
	}
	requirement, err := resreq.ParseUnit(s.Config.Sched.MemoryUnit, requirements...)
	if err != nil {
		return "", err
	}
	if requirement.Alternatives != nil && s.Level < version.Second {
		return "", errors.New("there are no requirements in braces until every controller has been upgraded")
	}
	text := requirement.String()
	if !strings.Contains(text, "local") {
		return text, nil
	}
	local := map[string]string{} // from a machine that is no worker, local means any
	for _, value := range s.HostValues(submitHost) {
		local[value.Name] = value.Value.Text
	}
	return requirement.WithLocal(local["type"], local["model"]).String(), nil
}

// expand adds what Nodes and GPUs imply.
func expand(spec *state.Spec) error {
	sub := &spec.Submission
	if sub.Nodes == 0 && sub.GPUs.Count == 0 {
		return nil
	}
	expanded, err := submission.Expand(spec.Applied())
	if err != nil {
		return err
	}
	requirement, err := resreq.Parse(expanded.Requirements...)
	if err != nil {
		return err
	}
	sub.Slots, sub.Exclusive, spec.Requirement = expanded.Slots, expanded.Exclusive, requirement.String()
	return checkShape(sub)
}

func (s Site) applyQueue(spec *state.Spec, id int64) (warnings []string, err error) {
	job := spec.Sched()
	job.Slots = spec.Submission.Slots // with none, counts in braces may give them
	job.ID, job.Dependency = id, ""   // that may still hold names, which the store resolves
	if job, warnings, err = s.Admit(job); err != nil {
		return nil, err
	}
	sub := &spec.Submission
	sub.Queue, sub.Slots, sub.MaxSlots, sub.RunLimit, sub.Array = job.Queue, job.Slots, job.MaxSlots, job.RunLimit, job.Array
	if spec.Asked != nil {
		sub.Labels.Application, spec.Asked.DefaultApplication = job.Application, job.Derived.Application
	} else if job.Application != "" {
		warnings = append(warnings, "the default application profile does not apply in full until every controller has been upgraded")
	}
	sub.Reservation = job.Reservation
	return warnings, nil
}
