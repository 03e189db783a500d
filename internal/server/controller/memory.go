package controller

import (
	"context"
	"slices"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
)

const (
	// memoryInterval is the least time between two saves of what a strategy has learnt, and memoryPerKey what each
	// key adds to that, so that a large memory does not crowd the log.
	memoryInterval = 5 * time.Second
	memoryPerKey   = time.Millisecond
	// lastSaveTimeout is how long a controller that is stopping waits for the last save.
	lastSaveTimeout = 2 * time.Second
)

func (t *term) learns() bool {
	return t.strategy.Ended != nil || t.config().Sched.Policy == sched.Adaptive
}

// inherits reports whether a new core is to be given what was saved. What an earlier policy left there needs no warning.
func (t *term) inherits(learnt sched.StrategyState) bool {
	return learnt.Name != "" && (learnt.Name != adaptive.Name || t.learns())
}

// keepMemory saves what the strategy learns, so that a crash loses only its last moments.
func (t *term) keepMemory() {
	for {
		sleep(t.ctx, memoryInterval+time.Duration(len(t.store.View().Learnt.Memory))*memoryPerKey)
		if t.ctx.Err() != nil {
			return
		}
		t.saveMemory(t.ctx)
	}
}

func (t *term) saveMemory(ctx context.Context) {
	view := t.store.View()
	if !t.learns() || view.FeatureLevel() < version.Second {
		return
	}
	var learnt sched.StrategyState
	err := t.inspect(ctx, func(core *sched.Core) { learnt = core.StrategyState() })
	same := func(a, b sched.Memo) bool { return a.Key == b.Key && slices.Equal(a.Values, b.Values) }
	if err == nil && (learnt.Name != view.Learnt.Name || !slices.EqualFunc(learnt.Memory, view.Learnt.Memory, same)) {
		err = t.store.SetMemory(ctx, learnt)
	}
	if err != nil && t.ctx.Err() == nil {
		t.log.Warn("cannot save what the strategy has learnt", "error", err)
	}
}
