package fleet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// extrasOf returns nil unless the job, its queue or the site has one of those settings.
func extrasOf(spec *state.Spec, host string, settings *config.Config, queue *config.Queue) *agentproto.Extras {
	requeues := len(queue.RequeueExitCodes)+len(queue.RequeueElsewhereExitCodes) > 0
	if spec.Submission.Options == nil && settings.Jobs.Shell == "" && queue.Warning == (config.Warning{}) && !requeues {
		return nil
	}
	o := submission.OptionsOf(&spec.Submission)
	extras := &agentproto.Extras{
		Shell: settings.Jobs.Shell, Rlimits: rlimitsOf(o), SwapLimit: max(bytesOf(o.SwapLimit), 0),
		ProcessLimit: o.ProcessLimit, ThreadLimit: o.ThreadLimit,
		WarningSignal: cmp.Or(o.WarningSignal, queue.Warning.Signal), WarningTime: cmp.Or(o.WarningTime, queue.Warning.Time),
	}
	if o.OutputDir != "" {
		extras.OutputDir = outputDirOf(spec, host)
	}
	codes := requeueCodesOf(spec.Submission.Options, queue)
	var words []string
	for _, code := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(codes.Anywhere, codes.Elsewhere)))) {
		words = append(words, strconv.Itoa(code))
	}
	extras.RequeueCodes = strings.Join(words, " ")
	return extras
}

// requeueCodesOf returns the job's own codes, or else its queue's.
func requeueCodesOf(o *wire.Options, queue *config.Queue) submission.RequeueCodes {
	if o == nil || o.RequeueCodes == "" {
		return submission.RequeueCodes{Anywhere: queue.RequeueExitCodes, Elsewhere: queue.RequeueElsewhereExitCodes}
	}
	codes, _ := submission.ParseRequeueCodes(o.RequeueCodes) // admission has checked them
	return codes
}

func rlimitsOf(o wire.Options) []wire.Rlimit {
	limits := slices.Clone(o.ShellLimits)
	for _, own := range [][2]string{{"core", o.CoreLimit}, {"data", o.DataLimit}, {"fsize", o.FileLimit}, {"stack", o.StackLimit}} {
		if resource, size := own[0], own[1]; size != "" {
			limits = slices.DeleteFunc(limits, func(l wire.Rlimit) bool { return l.Resource == resource })
			limits = append(limits, wire.Rlimit{Resource: resource, Value: bytesOf(size)})
		}
	}
	return limits
}

// bytesOf reads a size that admission has settled. It is 0 for an empty one.
func bytesOf(size string) int64 {
	bytes, _ := submission.ParseSize(size, "KB")
	return bytes
}

// outputDirOf leaves %J and %I to the host, which expands them in every path.
func outputDirOf(spec *state.Spec, host string) string {
	sub := &spec.Submission
	return strings.NewReplacer(
		"%JG", strings.TrimPrefix(sub.Labels.JobGroup, "/"), "%U", spec.User.Name, "%P", cmp.Or(sub.Project, "default"),
		"%G", sub.UserGroup, "%H", host, "%EJ", "%J", "%EI", "%I",
	).Replace(sub.Options.OutputDir)
}

// mergedRequirement is the latest that was worked out. Jobs that start one after another mostly ask alike.
type mergedRequirement struct {
	settings                        *config.Config
	queue, application, asked, text string
}

type requirementCache struct {
	last atomic.Pointer[mergedRequirement]
}

// effective returns a job's requirement, merged with its queue's and its profile's.
func (c *requirementCache) effective(spec *state.Spec, settings *config.Config) string {
	queue, application := spec.Submission.Queue, spec.Submission.Labels.Application
	last := c.last.Load()
	if last == nil || last.settings != settings || last.queue != queue || last.application != application || last.asked != spec.Requirement {
		text := settings.Sched.EffectiveRequirement(sched.Job{Queue: queue, Application: application, Requirement: spec.Requirement})
		last = &mergedRequirement{settings, queue, application, spec.Requirement, text}
		c.last.Store(last)
	}
	return last.text
}
