package lsfimport

import (
	"strings"

	"github.com/myxce/xce/internal/config"
)

// queueRules reads who administers a queue, which jobs it takes, and how often it requeues one.
func (im *importer) queueRules(q *config.QueueEntry, r *record, path string) {
	q.Admins = im.users(im.from(r.take("ADMINISTRATORS"), "%s/admins", path))
	switch s := r.take("INTERACTIVE"); strings.ToUpper(s.value) {
	case "", "Y", "YES":
	case "N", "NO":
		q.Interactive = "no"
	case "ONLY":
		q.Interactive = "only"
	default:
		im.leaveOut(s, "expected YES, NO or ONLY")
	}
	most, forAll := r.take("MAX_JOB_REQUEUE"), im.parameter("MAX_JOB_REQUEUE")
	if most.value == "" {
		most = forAll
	}
	q.MaxRequeues, _ = im.integer(im.from(most, "%s/max_requeues", path))
}
