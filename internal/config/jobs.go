package config

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
)

// JobSettings are the site's rules for all jobs. The zero value is the default.
type JobSettings struct {
	// Shell runs command lines, and scripts without #!, in place of /bin/sh.
	Shell string
	// NoReport keeps the job report out of every output file.
	NoReport bool
	// NewestOfName lets a name in a dependency stand only for the newest job of that name.
	NewestOfName bool
	// PackSkipError makes bsub -pack go on after a line that fails.
	PackSkipError bool
	Mail          Mail
}

// Mail is both the value of mail and what it means. Without a Command, none is sent.
type Mail struct {
	// Command is a line for sh that takes sendmail's arguments.
	Command string `yaml:"command,omitempty"`
	// To turns a name into an address: !U is the name, and !H the submission host.
	To   string `yaml:"to,omitempty"`
	From string `yaml:"from,omitempty"`
}

// Address returns where mail for a name goes. The result is not checked.
func (m Mail) Address(name, submitHost string) string {
	return strings.NewReplacer("!U", name, "!H", submitHost).Replace(m.To)
}

// Warning is a signal, by Linux's number, and how long before a limit on time it is sent.
type Warning struct {
	Signal int
	Time   time.Duration
}

func (b *builder) jobSettings() JobSettings {
	doc := b.doc
	return JobSettings{
		Shell:         b.shell(top.key("job_shell"), doc.JobShell),
		NoReport:      b.oneOf(top.key("job_report"), cmp.Or(doc.JobReport, "output"), "output", "none") == "none",
		NewestOfName:  b.oneOf(top.key("dependency_names"), cmp.Or(doc.DependencyNames, "all"), "all", "newest") == "newest",
		PackSkipError: doc.PackSkipError,
		Mail:          b.mail(top.key("mail"), doc.Mail),
	}
}

func (b *builder) shell(p place, shell string) string {
	switch {
	case shell == "" || shell == "/bin/sh":
		return ""
	case !path.IsAbs(shell) || textui.ShellQuote(shell) != shell:
		b.errorf(p, "it must be a whole path without blanks or arguments, such as /bin/bash")
	case slices.Contains([]string{"csh", "tcsh", "fish"}, path.Base(shell)):
		b.errorf(p, "it must understand the language of sh, which %s does not", path.Base(shell))
	}
	return shell
}

func (b *builder) mail(p place, m Mail) Mail {
	if strings.TrimSpace(m.Command) == "" {
		if m != (Mail{}) {
			b.errorf(p, "it needs a command")
		}
		return Mail{}
	}
	m.Command, m.To, m.From = strings.TrimSpace(m.Command), cmp.Or(m.To, "!U"), cmp.Or(m.From, "xce")
	if !textui.IsMailAddress(m.Address("user", "host")) {
		b.errorf(p.key("to"), `%.60q does not make an address: give one such as "!U@example.org"`, m.To)
	}
	if !textui.IsMailAddress(m.From) {
		b.errorf(p.key("from"), "%.60q is not a plain address, such as xce@example.org", m.From)
	}
	return m
}

func (b *builder) warning(queue place, q QueueEntry) Warning {
	w := Warning{Signal: textui.SignalNumber(q.WarningSignal), Time: time.Duration(q.WarningTime)}
	if w.Signal == 0 && q.WarningSignal != "" {
		b.errorf(queue.key("warning_signal"), "%.40q is not a signal: give one such as SIGURG, or a number from 1 to 64", q.WarningSignal)
	}
	return w
}
