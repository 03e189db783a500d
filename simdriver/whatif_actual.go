package simdriver

import (
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
)

// actualFate is what really became of a job or an element, over all its attempts.
type actualFate struct {
	started    bool
	start, end int64
	run        time.Duration
	// memory is as in Use.
	memory resmgr.Amount
}

// Recorded returns what really became of a recording's jobs by its end, or nil for a trace. It has only Origin and
// Jobs. A job that still ran or waited has the end of the recording as its End.
func (w *Workload) Recorded() *Result {
	if w.actual == nil {
		return nil
	}
	return &Result{Origin: w.origin, Jobs: slices.Clone(w.actual.Jobs)}
}

// noteActual gives the workload the recording's own result, with its rows in the order of a simulation's.
func (x *extractor) noteActual() {
	w := x.workload
	w.actual = &Result{Origin: w.origin, Jobs: make([]JobResult, 0, w.size)}
	for _, job := range x.order {
		for i := range job.elements {
			element := &job.elements[i]
			fate := element.actual
			row := job.row(w, element.index)
			row.Started, row.Run, row.End = fate.started, fate.run, w.offset(fate.end)
			if fate.started {
				row.Start = w.offset(fate.start)
			}
			if !element.ended {
				element.pause(x.now)
				row.Run += element.ran
				row.End, row.Waiting = w.offset(x.now), !fate.started
				w.unfinished = append(w.unfinished, len(w.actual.Jobs))
			}
			w.actual.Jobs = append(w.actual.Jobs, row)
		}
	}
}
