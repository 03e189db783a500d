package worker

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestControlsGoThroughTheExecutorAndOutliveARestart(t *testing.T) {
	r := newRig(t)
	r.run(false)
	job := r.job("simulate")
	job.Controls = &agentproto.Controls{
		Suspend: agentproto.Control{Command: "hand back"}, Resume: agentproto.Control{Signal: int(syscall.SIGUSR1)}, Timeout: time.Hour,
	}
	p := r.start(job)
	r.conn.Send(agentproto.Command{Suspend: &job.Attempt})
	first := r.next()
	if c := first.job; c.Stage != StageControl || c.Command != "hand back" || !slices.Contains(c.Env, "XCE_PROGRAM_ID="+p.job.ID) {
		t.Errorf("the control is %+v", c)
	}

	r.crash()
	r.run(false, job.Attempt)
	second := r.next()
	r.eventually("the first command to be released", func() bool { return first.released })
	second.end(Exit{}, nil)
	r.conn.Send(agentproto.Command{Controls: &agentproto.Controls{Attempt: job.Attempt}}) // as after a switch
	r.conn.Send(agentproto.Command{Resume: &job.Attempt})
	r.awaitSignals(p, syscall.SIGUSR1, syscall.SIGCONT)
}
