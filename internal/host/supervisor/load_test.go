//go:build linux

package supervisor

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestAShorterIntervalCutsALongOneShort(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.ProcessGroups)
	short := h.config
	h.release()
	h.config.Interval = time.Hour
	h.join()
	h.run(h.job("true"))
	h.session.Send(agentproto.Command{Config: &short})
	defer time.AfterFunc(testDeadline, h.release).Stop()
	h.until("a report of load", func(r agentproto.Report) bool { return r.Load != nil })
}
