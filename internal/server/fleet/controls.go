package fleet

import (
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// These are bits of LSF's LSB_SUSP_REASONS.
const stoppedByUser = 0x2

var suspensionReasons = map[sched.Cause]int{
	sched.CauseWindow: 0x8, sched.CauseLocked: 0x20, sched.CauseLoad: 0x40, sched.CausePreempted: 0x80,
}

// controlsOf returns those of a job's present queue.
func (f *Fleet) controlsOf(job state.Job) *agentproto.Controls {
	c := f.opts.Config().Queues[job.Queue()].Controls
	controls := &agentproto.Controls{
		Attempt: job.Attempt(), Timeout: c.Timeout, Reasons: suspensionReasons[job.Cause()],
		Suspend: agentproto.Control(c.Suspend), Resume: agentproto.Control(c.Resume), Terminate: agentproto.Control(c.Terminate),
	}
	if job.StateOnHost() == wire.UserSuspended {
		controls.Reasons |= stoppedByUser
	}
	return controls
}

// noteControls is called with each configuration. Running jobs may still have the controls of an earlier one.
func (f *Fleet) noteControls() {
	for _, queue := range f.opts.Config().Queues {
		f.hasControls = f.hasControls || queue.Controls.IsSet()
	}
}

// sendControls comes before any order that may use them, and after whatever may have changed them.
func (f *Fleet) sendControls(job state.Job) {
	if !f.hasControls || job.Host() == "" || !job.Ended().IsZero() {
		return
	}
	command := agentproto.Command{Controls: f.controlsOf(job)}
	for _, placement := range job.Allocation().Hosts {
		if l := f.links[placement.Host]; l != nil && l.level >= version.Second {
			l.conn.Send(command)
		}
	}
}
