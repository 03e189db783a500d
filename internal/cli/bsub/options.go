package bsub

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/rlimit"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// rare holds the rows of the options that set wire.Options.
var rare = []Option{
	{Name: "-We", Value: "[H:]M", Help: "estimated run time, which is no limit", fields: []string{"Options.RunEstimate"},
		apply: setTime(func(o *wire.Options) *time.Duration { return &o.RunEstimate })},
	{Name: "-wa", Value: "SIGNAL", Help: "signal that warns of the run limit or deadline", fields: []string{"Options.WarningSignal"}, apply: setWarningSignal},
	{Name: "-wt", Value: "[H:]M", Help: "how long before the limit that signal comes", fields: []string{"Options.WarningTime"},
		apply: setTime(func(o *wire.Options) *time.Duration { return &o.WarningTime })},
	{Name: "-Q", Value: "CODES", Help: `exit codes that requeue the job, such as "all ~1 EXCLUDE(9)"`, fields: []string{"Options.RequeueCodes"}, apply: setRequeueCodes},
	{Name: "-outdir", Value: "DIR", Help: "output directory, which is created", fields: []string{"Options.OutputDir"},
		apply: func(r *Request, v string) error { r.options().OutputDir = v; return nil }},

	{Name: "-ul", Help: "give the job this shell's limits", fields: []string{"Options.ShellLimits"},
		apply: func(r *Request, _ string) (err error) { r.options().ShellLimits, err = rlimit.Inherited(); return err }},
	{Name: "-C", Value: "SIZE", Help: "core file limit of each process", fields: []string{"Options.CoreLimit"},
		apply: setSize(func(o *wire.Options) *string { return &o.CoreLimit })},
	{Name: "-D", Value: "SIZE", Help: "data limit of each process", fields: []string{"Options.DataLimit"},
		apply: setSize(func(o *wire.Options) *string { return &o.DataLimit })},
	{Name: "-F", Value: "SIZE", Help: "file size limit of each process", fields: []string{"Options.FileLimit"},
		apply: setSize(func(o *wire.Options) *string { return &o.FileLimit })},
	{Name: "-S", Value: "SIZE", Help: "stack limit of each process", fields: []string{"Options.StackLimit"},
		apply: setSize(func(o *wire.Options) *string { return &o.StackLimit })},
	{Name: "-v", Value: "SIZE", Help: "limit on the job's memory and swap together", fields: []string{"Options.SwapLimit"},
		apply: setSize(func(o *wire.Options) *string { return &o.SwapLimit })},
	{Name: "-p", Value: "N", Help: "limit on the job's processes", fields: []string{"Options.ProcessLimit"},
		apply: func(r *Request, v string) (err error) { r.options().ProcessLimit, err = parseCount(v); return err }},
	{Name: "-T", Value: "N", Help: "limit on the job's threads", fields: []string{"Options.ThreadLimit"},
		apply: func(r *Request, v string) (err error) { r.options().ThreadLimit, err = parseCount(v); return err }},

	{Name: "-B", Help: "send mail when the job starts", fields: []string{"Options.MailAtStart"},
		apply: func(r *Request, _ string) error { r.options().MailAtStart = true; return nil }},
	{Name: "-N", Help: "mail the job report, and leave it out of the output", fields: []string{"Options.MailAtEnd", "NoReport"},
		apply: func(r *Request, _ string) error { r.options().MailAtEnd, r.NoReport = true, true; return nil }},
	{Name: "-Ne", Help: "send mail if the job fails", fields: []string{"Options.MailAtExit"},
		apply: func(r *Request, _ string) error { r.options().MailAtExit = true; return nil }},
	{Name: "-u", Value: "ADDRESS", Help: "where mail goes", fields: []string{"Options.MailTo"},
		apply: func(r *Request, v string) error { r.options().MailTo = v; return nil }},
}

func (r *Request) options() *wire.Options { return submission.OwnOptions(&r.Submission) }

func setTime(field func(*wire.Options) *time.Duration) func(*Request, string) error {
	return func(r *Request, v string) (err error) {
		*field(r.options()), err = parseLimit(v)
		return err
	}
}

func setSize(field func(*wire.Options) *string) func(*Request, string) error {
	return func(r *Request, v string) error {
		size := strings.Join(strings.Fields(v), "")
		*field(r.options()) = size
		_, err := submission.ParseSize(size, "KB")
		return err
	}
}

// setWarningSignal only warns of a checkpoint or a command, which some releases of LSF take too.
func setWarningSignal(r *Request, v string) error {
	v = strings.TrimSpace(v)
	r.options().WarningSignal = textui.SignalNumber(v)
	switch {
	case r.Options.WarningSignal != 0:
	case v == "CHKPNT" || strings.ContainsAny(v, " /"):
		r.Warnings = append(r.Warnings, fmt.Sprintf("ignoring -wa %s: only a signal can warn a job", quote(v)))
	default:
		return errors.New("expected a signal such as URG or USR1; bkill -l lists the names")
	}
	return nil
}

func setRequeueCodes(r *Request, v string) error {
	r.options().RequeueCodes = strings.TrimSpace(plainPunctuation(v))
	codes, err := submission.ParseRequeueCodes(r.Options.RequeueCodes)
	for _, list := range [][]int{codes.Anywhere, codes.Elsewhere} {
		if len(list) > 0 && list[0] == 0 {
			r.Warnings = append(r.Warnings, "ignoring the 0 of -Q: a job that succeeds is not requeued")
			break
		}
	}
	return err
}
