package esub

import (
	"errors"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// optionParameters are those of wire.Options.
func optionParameters() []parameter {
	list := []parameter{
		text("LSB_SUB_MAIL_USER", func(j *job) *string { return &j.options().MailTo }),
		flag("LSB_SUB_NOTIFY_BEGIN", func(j *job) *bool { return &j.options().MailAtStart }),
		flag("LSB_SUB_NOTIFY_END", func(j *job) *bool { return &j.options().MailAtEnd }),
		text("LSB_SUB_RLIMIT_CORE", func(j *job) *string { return &j.options().CoreLimit }),
		text("LSB_SUB_RLIMIT_DATA", func(j *job) *string { return &j.options().DataLimit }),
		text("LSB_SUB_RLIMIT_FSIZE", func(j *job) *string { return &j.options().FileLimit }),
		text("LSB_SUB_RLIMIT_STACK", func(j *job) *string { return &j.options().StackLimit }),
		text("LSB_SUB_RLIMIT_SWAP", func(j *job) *string { return &j.options().SwapLimit }),
		count("LSB_SUB_RLIMIT_PROCESS", func(j *job) *int { return &j.options().ProcessLimit }),
		count("LSB_SUB_RLIMIT_THREAD", func(j *job) *int { return &j.options().ThreadLimit }),
		{name: "LSB_SUB_JOB_WARNING_ACTION", get: func(j *job) string { return textui.SignalName(j.options().WarningSignal) }, set: setWarningSignal},
		seconds("LSB_SUB_JOB_ACTION_WARNING_TIME", func(j *job) *time.Duration { return &j.options().WarningTime }),
		seconds("LSB_SUB3_RUNTIME_ESTIMATION", func(j *job) *time.Duration { return &j.options().RunEstimate }),
		text("LSB_SUB3_JOB_REQUEUE", func(j *job) *string { return &j.options().RequeueCodes }),
	}
	for i, p := range list {
		list[i].get = func(j *job) string { // reading must leave a plain job plain
			if j.Options == nil {
				return ""
			}
			return p.get(j)
		}
	}
	return list
}

func (j *job) options() *wire.Options { return submission.OwnOptions(&j.Submission) }

func setWarningSignal(j *job, v string) error {
	j.options().WarningSignal = textui.SignalNumber(v)
	if j.Options.WarningSignal == 0 && v != "" {
		return errors.New("expected a signal or " + reset)
	}
	return nil
}
