package jobfile

import (
	"fmt"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

// Report returns the text that ends the job's output. Workflow tools look for the outcome two lines above
// "Resource usage summary:", among the last 30 lines.
func (j Job) Report(end agentproto.Finished, stderr string) []byte {
	var hosts []string
	for _, p := range j.Allocation.Hosts {
		hosts = append(hosts, fmt.Sprintf("<%d*%s>", p.Slots, p.Host))
	}
	text := []byte("\n" + strings.Repeat("-", 60) + "\n")
	line := func(format string, args ...any) {
		text = append(append(text, textui.Safe(fmt.Sprintf(format, args...))...), '\n')
	}
	line("Job <%s> was submitted from host <%s> by user <%s> in cluster <%s> at %s",
		j.Attempt.Job, j.SubmitHost, j.User.Name, j.Cluster, j.Submitted.Format(time.ANSIC))
	if j.Name != "" {
		line("Job was named <%s>", j.fullName())
	}
	line("Job was executed on host(s) %s, in queue <%s>", strings.Join(hosts, " "), j.Queue)
	line("<%s> was used as the working directory.", j.WorkDir)
	if stderr != "" {
		line("Read file <%s> for stderr output of this job.", stderr)
	}
	var ran time.Duration
	if !end.Started.IsZero() {
		line("Started at %s", end.Started.Format(time.ANSIC))
		ran = end.Ended.Sub(end.Started)
	}
	line("Terminated at %s", end.Ended.Format(time.ANSIC))
	line("")
	if cause := strings.Trim(end.Reason+": "+end.Message, ": ."); cause != "" {
		line("%s.", cause)
	}
	if end.ExitCode == 0 {
		line("Successfully completed.")
	} else {
		line("Exited with exit code %d.", end.ExitCode)
	}
	const megabyte = 1 << 20
	return fmt.Appendf(text, `
Resource usage summary:

    CPU time :        %.2f sec.
    Max Memory :      %d MB
    Run time :        %.0f sec.
    Turnaround time : %.0f sec.
`, end.CPUTime.Seconds(), (end.PeakMemory+megabyte-1)/megabyte, ran.Seconds(), max(end.Ended.Sub(j.Submitted), 0).Seconds())
}
