package controller

import (
	"cmp"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// The limits of a submission. Sizes are in bytes.
const (
	// maxText is for names, paths and comments.
	maxText = 4 << 10
	// maxCommand and maxVariable are what Linux takes as one argument or variable of a program.
	maxCommand  = 128<<10 - 1
	maxVariable = 128<<10 - 1
	maxScript   = 4 << 20
	maxEnv      = 2 << 20
	maxListed   = 10_000
	maxSlots    = 1_000_000
)

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return wire.ErrLimit.Errorf("%s has %d bytes, and the limit is %d", what, len(text), limit)
	case strings.IndexByte(text, 0) >= 0:
		return wire.ErrInvalid.Errorf("%s holds a NUL byte", what)
	}
	return nil
}

// checkSubmission refuses what is wrong under any configuration.
func checkSubmission(s *wire.Submission) error {
	for _, field := range [...]struct {
		what, text string
		limit      int
	}{
		{"the command", s.Command, maxCommand},
		{"the pre-exec command", s.PreExec, maxCommand},
		{"the post-exec command", s.PostExec, maxCommand},
		{"the job's name", s.Name, maxText},
		{"the description", s.Description, maxText},
		{"the queue's name", s.Queue, maxText},
		{"the project's name", s.Project, maxText},
		{"the user group", s.UserGroup, maxText},
		{"the working directory", s.Dir, maxText},
		{"the submission directory", s.SubmitDir, maxText},
		{"the input file's name", s.Stdin, maxText},
		{"the output file's name", s.Stdout, maxText},
		{"the error file's name", s.Stderr, maxText},
		{"the login shell", s.LoginShell, maxText},
		{"the memory limit", s.MemoryLimit, maxText},
		{"the dependency", s.Dependency, maxCommand},
	} {
		if err := checkText(field.what, field.text, field.limit); err != nil {
			return err
		}
	}
	return cmp.Or(checkShape(s), checkEnv(s.Env), checkLists(s))
}

func checkShape(s *wire.Submission) error {
	switch {
	case len(s.Script) > maxScript:
		return wire.ErrLimit.Errorf("the script has %d bytes, and the limit is %d", len(s.Script), maxScript)
	case strings.TrimSpace(s.Command) == "" && strings.TrimSpace(s.Script) == "":
		return wire.ErrInvalid.Errorf("the job has neither a command nor a script")
	case s.Slots < 0 || s.MaxSlots < 0 || s.Throttle < 0 || s.RunLimit < 0 || s.CPULimit < 0:
		return wire.ErrInvalid.Errorf("slots, limits and an array's throttle cannot be negative")
	case max(s.Slots, s.MaxSlots) > maxSlots:
		return wire.ErrLimit.Errorf("a job may ask for at most %d slots", maxSlots)
	case s.MaxSlots != 0 && s.MaxSlots < s.Slots:
		return wire.ErrInvalid.Errorf("the most slots, %d, are fewer than the least, %d", s.MaxSlots, s.Slots)
	case s.Umask < wire.EmptyUmask || s.Umask > 0o777:
		return wire.ErrInvalid.Errorf("%#o is not a umask", s.Umask)
	case s.Interactive && len(s.Array) > 0:
		return wire.ErrInvalid.Errorf("an array cannot be interactive")
	case s.Terminal && !s.Interactive:
		return wire.ErrInvalid.Errorf("only an interactive job can have a terminal")
	case !s.Begin.IsZero() && (s.Begin.Year() < 1970 || s.Begin.Year() > 2200), s.Deadline.Year() > 2200:
		return wire.ErrInvalid.Errorf("the start time and the deadline must lie between 1970 and 2200")
	}
	return nil
}

func checkEnv(env []string) error {
	size := 0
	for _, variable := range env {
		if checkText("", variable, maxVariable) != nil {
			name, _, _ := strings.Cut(variable, "=")
			return checkText("the variable "+textui.Truncate(textui.Safe(name), 40), variable, maxVariable)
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
		if err := checkText("a host's name", host, maxText); err != nil {
			return err
		}
	}
	return nil
}
