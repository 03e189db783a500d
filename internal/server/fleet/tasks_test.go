package fleet

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestTaskUsageIsSummed(t *testing.T) {
	hosts := taskHosts{latest: map[string]agentproto.TaskUsage{}}
	report := func(host string, since int64, cpu time.Duration, memory int64, running int) {
		usage := agentproto.Usage{CPUTime: cpu, Memory: memory, PeakMemory: memory}
		hosts.take(host, agentproto.TaskUsage{Usage: usage, Since: time.Unix(since, 0), Running: running})
	}
	report("h2", 1, 5, 100, 2)
	report("h3", 1, 7, 200, 1)
	report("h3", 1, 7, 200, 1) // repeated
	report("h2", 1, 9, 50, 1)
	report("h2", 2, 1, 10, 1) // from a new supervisor
	hosts.giveUp("h3")
	want := agentproto.TaskUsage{Usage: agentproto.Usage{CPUTime: 9 + 1 + 7, Memory: 10, PeakMemory: 300}, Running: 1}
	if d := cmp.Diff(want, hosts.sum); d != "" {
		t.Errorf("the sum (-want +got):\n%s", d)
	}
}
