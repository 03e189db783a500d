// Package mail tells users of their jobs' starts and ends, through the site's sendmail-compatible command.
//
// Of what a user has written, only checked addresses reach a header or an argument. The rest stays in the body,
// where no line of it is the user's to begin.
package mail

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// maxRecipients bounds the addresses of one job.
const maxRecipients = 10

// Recipients returns the addresses of a job's mail: those in its list, or else its user's.
func Recipients(site config.Mail, list, user, submitHost string) ([]string, error) {
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ' ' || r == ',' })
	if len(names) == 0 {
		names = []string{user}
	}
	if len(names) > maxRecipients {
		return nil, fmt.Errorf("a job's mail may go to at most %d addresses", maxRecipients)
	}
	for i, name := range names {
		if !strings.Contains(name, "@") {
			names[i] = site.Address(name, submitHost)
		}
		if !textui.IsMailAddress(names[i]) {
			return nil, fmt.Errorf("%.80q is not a plain mail address, such as ann or ann@example.org", names[i])
		}
	}
	return names, nil
}

// Wanted reports whether a job that has just started, or reached its state, asks for mail.
func Wanted(o *wire.Options, state wire.State, started bool) bool {
	return started && o.MailAtStart || state.Ended() && o.MailAtEnd || state == wire.Exited && o.MailAtExit
}

// compose returns the message about a job that has started or ended.
func compose(job wire.Job, cluster, from string, to []string) string {
	event := map[wire.State]string{wire.Done: "Done", wire.Exited: "Exited"}[job.State]
	if event == "" {
		event = "Started"
	}
	var text strings.Builder
	line := func(format string, args ...any) {
		const longest = 240 // characters, which keeps a line within mail's 998 bytes
		text.WriteString(textui.Truncate(textui.Safe(fmt.Sprintf(format, args...)), longest) + "\n")
	}
	fmt.Fprintf(&text, "From: %s\nTo: %s\n", from, strings.Join(to, ",\n "))
	line("Subject: Job %s in cluster <%s> %s", job.Ref(), cluster, event)
	text.WriteString("Auto-Submitted: auto-generated\nMIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n")
	describe(job, line)
	if job.State.Ended() {
		describeEnd(job, line)
	}
	return text.String()
}

func describe(job wire.Job, line func(format string, args ...any)) {
	line("Job <%s> was submitted from host <%s> by user <%s> at %s", job.Ref(), job.SubmitHost, job.User, job.Submitted.Format(time.ANSIC))
	if job.Name != "" {
		line("Job was named <%s>", job.Name)
	}
	if hosts := job.Allocation.Hosts; len(hosts) > 0 {
		line("Job was started on host <%s>, of %s, in queue <%s> at %s",
			hosts[0].Host, textui.Count(len(hosts), "host"), job.Queue, job.Started.Format(time.ANSIC))
	}
	paths := strings.NewReplacer("%J", strconv.FormatInt(job.ID, 10), "%I", strconv.Itoa(job.Index))
	if job.Stdout != "" {
		line("Output file <%s>", paths.Replace(job.Stdout))
	}
	if job.Stderr != "" {
		line("Error file <%s>", paths.Replace(job.Stderr))
	}
}

func describeEnd(job wire.Job, line func(format string, args ...any)) {
	line("Terminated at %s", job.Ended.Format(time.ANSIC))
	line("")
	if cause := strings.Trim(job.ExitReason+": "+job.ExitMessage, ": ."); cause != "" {
		line("Cause: %s.", cause)
	}
	if job.State == wire.Done {
		line("Successfully completed.")
	} else {
		line("Exited with exit code %d.", job.ExitCode)
	}
	if job.Started.IsZero() {
		return
	}
	line("")
	line("Resource usage summary:")
	line("")
	line("    CPU time :   %.2f sec.", job.CPUTime.Seconds())
	line("    Max Memory : %s", textui.Bytes(job.PeakMemory))
	line("    Run time :   %.0f sec.", job.Ended.Sub(job.Started).Seconds())
}
