package lsfimport

import (
	"strings"

	"github.com/myxce/xce/internal/config"
)

// jobSettings reads the parameters that hold for all jobs.
func (im *importer) jobSettings() {
	if newest := im.parameter("JOB_DEP_LAST_SUB"); newest.value == "1" || newest.yes() {
		im.doc.DependencyNames = "newest"
	}
	if strings.EqualFold(im.parameter("LSB_JOB_REPORT_MAIL").value, "N") {
		im.doc.JobReport = "none"
	}
	im.doc.PackSkipError = im.parameter("LSB_PACK_SKIP_ERROR").yes()
	im.doc.Mail.Command = im.from(im.parameter("LSB_MAILPROG"), "mail/command").value
	if im.doc.Mail.Command != "" {
		im.doc.Mail.To = im.from(im.parameter("LSB_MAILTO"), "mail/to").value
	}
}

// jobWarning reads a queue's JOB_WARNING_ACTION and JOB_ACTION_WARNING_TIME.
func (im *importer) jobWarning(q *config.QueueEntry, signal, ahead *setting) {
	q.WarningSignal = signal.value
	_, q.WarningTime = defaultAndMax(im, ahead, parseMinutes)
}
