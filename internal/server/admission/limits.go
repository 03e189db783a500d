package admission

import (
	"cmp"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// applyLimits settles the limits on memory and CPU time, which the hosts enforce and the scheduler never sees.
func (s Site) applyLimits(spec *state.Spec, asked state.Asked) (err error) {
	sub := &spec.Submission
	queue, app := s.Config.Queues[sub.Queue], s.Config.Applications[sub.Labels.Application]
	memory := limit[int64]{"memory limit", queue.MemoryLimit, app.MemoryLimit, textui.Bytes}
	if spec.MemoryLimit, err = memory.apply(asked.MemoryLimit, sub); err != nil {
		return err
	}
	cpu := limit[time.Duration]{"CPU limit", queue.CPULimit, app.CPULimit, textui.Duration}
	sub.CPULimit, err = cpu.apply(asked.CPULimit, sub)
	return err
}

// limit is what a job's queue and application profile say of one limit.
type limit[T ~int64] struct {
	words      string
	queue, app config.Bound[T]
	format     func(T) string
}

// apply follows the rule that sched.Core.Admit has for the run limit.
func (l limit[T]) apply(asked T, job *wire.Submission) (T, error) {
	ofQueue := cmp.Or(l.queue.Default, l.queue.Max)
	value := cmp.Or(asked, l.app.Default, min(cmp.Or(ofQueue, l.app.Max), cmp.Or(l.app.Max, ofQueue)))
	switch {
	case l.app.Max > 0 && value > l.app.Max:
		return 0, wire.ErrInvalid.Errorf("the %s of %s is above the %s that application profile %s allows",
			l.words, l.format(value), l.format(l.app.Max), job.Labels.Application)
	case l.queue.Max > 0 && value > l.queue.Max && asked == 0:
		return 0, wire.ErrInvalid.Errorf("the %s of application profile %s, %s, is above the %s that queue %s allows",
			l.words, job.Labels.Application, l.format(value), l.format(l.queue.Max), job.Queue)
	case l.queue.Max > 0 && value > l.queue.Max:
		return 0, wire.ErrInvalid.Errorf("the %s of %s is above the %s that queue %s allows",
			l.words, l.format(value), l.format(l.queue.Max), job.Queue)
	}
	return value, nil
}
