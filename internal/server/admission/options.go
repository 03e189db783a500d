package admission

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/rlimit"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/mail"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

const (
	maxShellLimits = 32
	highestSignal  = 64
)

// checkOptions is Check for the options of a job that has some.
func checkOptions(s wire.Submission) error {
	o := *s.Options
	switch {
	case len(o.ShellLimits) > maxShellLimits:
		return wire.ErrLimit.Errorf("a job may have at most %d shell limits", maxShellLimits)
	case min(o.ProcessLimit, o.ThreadLimit) < 0 || min(o.WarningTime, o.RunEstimate) < 0:
		return wire.ErrInvalid.Errorf("limits, the warning time and the estimated run time cannot be negative")
	case o.WarningSignal < 0 || o.WarningSignal > highestSignal:
		return wire.ErrInvalid.Errorf("the warning signal must be from 1 to %d", highestSignal)
	}
	if err := checkTexts(&s, submission.OptionFields()); err != nil {
		return err
	}
	for _, limit := range o.ShellLimits {
		if !rlimit.Known(limit.Resource) || limit.Value < rlimit.Unlimited {
			return wire.ErrInvalid.Errorf("%.40q of %d is not a limit of a process", limit.Resource, limit.Value)
		}
	}
	if _, err := submission.ParseRequeueCodes(o.RequeueCodes); err != nil {
		return wire.ErrInvalid.Errorf("bad requeue exit codes: %v", err)
	}
	return nil
}

// applyOptions settles the options of a job whose queue and limits are settled.
func (s Site) applyOptions(spec *state.Spec) (warnings []string, err error) {
	sub := &spec.Submission
	if sub.Options == nil {
		return nil, nil
	}
	o := submission.OwnOptions(sub)
	if err := s.settleSizes(o); err != nil {
		return nil, err
	}
	if warnings, err = s.settleMail(o, spec); err != nil {
		return nil, err
	}
	if doubt := s.doubtWarning(sub); doubt != "" {
		warnings = append(warnings, doubt)
	}
	submission.DropEmptyOptions(sub)
	return warnings, nil
}

// settleSizes gives each size a unit. They are LSF's: the site's own for some, and otherwise KB.
func (s Site) settleSizes(o *wire.Options) error {
	siteUnit := "KB"
	if s.Config.Has("memory_unit") {
		siteUnit = s.Config.Sched.MemoryUnit
	}
	for _, size := range []struct {
		text        *string
		words, unit string
	}{
		{&o.CoreLimit, "core file", siteUnit}, {&o.StackLimit, "stack", siteUnit}, {&o.SwapLimit, "swap", siteUnit},
		{&o.DataLimit, "data", "KB"}, {&o.FileLimit, "file size", "KB"},
	} {
		if *size.text == "" {
			continue
		}
		switch bytes, err := submission.ParseSize(*size.text, size.unit); {
		case err != nil:
			return wire.ErrInvalid.Errorf("bad %s limit %.40q: %v", size.words, *size.text, err)
		case bytes < 0:
			*size.text = submission.NoSizeLimit
		default:
			*size.text = strconv.FormatInt(bytes>>10, 10) + "KB"
		}
	}
	return nil
}

// settleMail drops a wish for mail at a site that sends none.
func (s Site) settleMail(o *wire.Options, spec *state.Spec) (warnings []string, err error) {
	if o.MailTo == "" && !o.MailAtStart && !o.MailAtEnd && !o.MailAtExit {
		return nil, nil
	}
	if site := s.Config.Jobs.Mail; site.Command != "" {
		if _, err := mail.Recipients(site, o.MailTo, spec.User.Name, spec.SubmitHost); err != nil {
			return nil, wire.ErrInvalid.Errorf("%v", err)
		}
		return nil, nil
	}
	var ignored []string
	for _, option := range []struct {
		name  string
		given bool
	}{{"-u", o.MailTo != ""}, {"-B", o.MailAtStart}, {"-Ne", o.MailAtExit}} {
		if option.given {
			ignored = append(ignored, option.name)
		}
	}
	if len(ignored) > 0 {
		warnings = append(warnings, fmt.Sprintf("ignoring %s (mail)", strings.Join(ignored, ", ")))
	}
	if o.MailAtEnd {
		warnings = append(warnings, "this cluster sends no mail, so -N only keeps the job report out of the output")
	}
	o.MailTo, o.MailAtStart, o.MailAtEnd, o.MailAtExit = "", false, false, false
	return warnings, nil
}

// doubtWarning says why a job that asks for a warning signal will not get it as meant, or returns "".
func (s Site) doubtWarning(sub *wire.Submission) string {
	o, byDefault := sub.Options, s.Config.Queues[sub.Queue].Warning
	signal, ahead := cmp.Or(o.WarningSignal, byDefault.Signal), cmp.Or(o.WarningTime, byDefault.Time)
	switch {
	case o.WarningSignal == 0 && o.WarningTime == 0:
	case signal == 0 || ahead == 0:
		return "no warning will be sent: it takes both a signal (-wa) and a time (-wt)"
	case sub.RunLimit == 0 && sub.Deadline.IsZero():
		return "no warning will be sent: the job has neither a run limit nor a deadline"
	case sub.RunLimit > 0 && ahead >= sub.RunLimit:
		return "the warning time is not less than the run limit, so the signal comes as the job starts"
	}
	return ""
}
