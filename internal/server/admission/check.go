package admission

import (
	"cmp"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// The limits of a submission. Sizes are in bytes.
const (
	maxScript = 4 << 20
	maxEnv    = 2 << 20
	maxListed = 10_000
	maxSlots  = 1_000_000
)

// CheckText refuses a text that is too long or holds a NUL.
func CheckText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return wire.ErrLimit.Errorf("%s has %d bytes, and the limit is %d", what, len(text), limit)
	case strings.IndexByte(text, 0) >= 0:
		return wire.ErrInvalid.Errorf("%s holds a NUL byte", what)
	}
	return nil
}

// Check refuses what is wrong under any configuration.
func Check(s *wire.Submission) error {
	if s.Options != nil {
		if err := checkOptions(*s); err != nil {
			return err
		}
	}
	return cmp.Or(checkTexts(s, submission.Fields()), checkShape(s), checkEnv(s.Env), checkLists(s))
}

func checkTexts(s *wire.Submission, fields []submission.Field) error {
	for _, field := range fields {
		if field.MaxSize == 0 {
			continue
		}
		if text := field.In(s).String(); CheckText("", text, field.MaxSize) != nil {
			return CheckText("the job's "+field.Words, text, field.MaxSize)
		}
	}
	return nil
}

func checkShape(s *wire.Submission) error {
	switch {
	case len(s.Script) > maxScript:
		return wire.ErrLimit.Errorf("the script has %d bytes, and the limit is %d", len(s.Script), maxScript)
	case strings.TrimSpace(s.Command) == "" && strings.TrimSpace(s.Script) == "":
		return wire.ErrInvalid.Errorf("the job has neither a command nor a script")
	case min(s.Slots, s.MaxSlots, s.Nodes, s.GPUs.Count, s.Throttle) < 0 || min(s.RunLimit, s.CPULimit) < 0:
		return wire.ErrInvalid.Errorf("slots, hosts, GPUs, limits and an array's throttle cannot be negative")
	case max(s.Slots, s.MaxSlots, s.Nodes) > maxSlots:
		return wire.ErrLimit.Errorf("a job may ask for at most %d slots", maxSlots)
	case s.MaxSlots != 0 && s.MaxSlots < s.Slots:
		return wire.ErrInvalid.Errorf("the most slots, %d, are fewer than the least, %d", s.MaxSlots, s.Slots)
	case s.Umask < wire.EmptyUmask || s.Umask > 0o777:
		return wire.ErrInvalid.Errorf("%#o is not a umask", s.Umask)
	case s.Interactive && len(s.Array) > 0:
		return wire.ErrInvalid.Errorf("an array cannot be interactive")
	case s.Terminal && !s.Interactive:
		return wire.ErrInvalid.Errorf("only an interactive job can have a terminal")
	case !s.Begin.IsZero() && (s.Begin.Year() < 1970 || s.Begin.Year() > 2200), !s.Deadline.IsZero() && (s.Deadline.Year() < 1970 || s.Deadline.Year() > 2200):
		return wire.ErrInvalid.Errorf("the start time and the deadline must lie between 1970 and 2200")
	}
	return nil
}

func checkEnv(env []string) error {
	size := 0
	for _, variable := range env {
		if CheckText("", variable, submission.MaxCommand) != nil {
			name, _, _ := strings.Cut(variable, "=")
			return CheckText("the variable "+textui.Truncate(textui.Safe(name), 40), variable, submission.MaxCommand)
		}
		size += len(variable) + 1
	}
	if size > maxEnv {
		return wire.ErrLimit.Errorf("the environment has %d bytes, and the limit is %d", size, maxEnv)
	}
	return nil
}

func checkLists(s *wire.Submission) error {
	if max(len(s.Hosts), len(s.Array), len(s.Requirements)) > maxListed {
		return wire.ErrLimit.Errorf("a job may list at most %d hosts, index ranges or requirements", maxListed)
	}
	for _, host := range s.Hosts {
		if err := CheckText("a host's name", host, submission.MaxText); err != nil {
			return err
		}
	}
	return nil
}
