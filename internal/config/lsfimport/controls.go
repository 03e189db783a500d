package lsfimport

import (
	"regexp"
	"strings"

	"github.com/myxce/xce/internal/config"
)

var (
	controlStart = regexp.MustCompile(`^(?i)\s*(SUSPEND|RESUME|TERMINATE)\s*\[`)
	onlyRequeue  = regexp.MustCompile(`^brequeue[^;&|]*$`)
)

// jobControls reads "SUSPEND[action] RESUME[action] TERMINATE[action]".
func (im *importer) jobControls(q *config.QueueEntry, s *setting) {
	controls := map[string]*string{"SUSPEND": &q.JobControls.Suspend, "RESUME": &q.JobControls.Resume, "TERMINATE": &q.JobControls.Terminate}
	for rest := s.value; strings.TrimSpace(rest) != ""; {
		start := controlStart.FindStringSubmatch(rest)
		if start == nil {
			im.remark(s, "left out %.40q: expected SUSPEND[], RESUME[] or TERMINATE[]", strings.TrimSpace(rest))
			return
		}
		name := strings.ToUpper(start[1])
		action, after, closed := cutBracket(rest[len(start[0]):])
		rest = after
		switch {
		case !closed:
			im.remark(s, "left out %s: it lacks its ]", name)
		case action == "CHKPNT":
			im.remark(s, "left out %s: XCE does not checkpoint", name)
		case name == "SUSPEND" && onlyRequeue.MatchString(action):
			im.remark(s, "jobs requeue when they are preempted, and are suspended for any other cause")
			q.WhenPreempted = "requeue"
		default:
			*controls[name] = action
		}
	}
}

// cutBracket cuts text at the ] that closes a [ before it. A command may have pairs of its own.
func cutBracket(text string) (inside, after string, found bool) {
	depth := 1
	for i, c := range text {
		switch c {
		case '[':
			depth++
		case ']':
			depth--
		}
		if depth == 0 {
			return strings.TrimSpace(text[:i]), text[i+1:], true
		}
	}
	return "", "", false
}
