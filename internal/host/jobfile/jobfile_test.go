package jobfile

import (
	"testing"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

func TestOnlyOneProgramReplacesTheShell(t *testing.T) {
	for line, replaces := range map[string]bool{
		"sleep 10":                       true,
		"./run.sh 'a; b' \"$HOME\" *.c":  true,
		`'/a b/run' 'it'\''s' >log 2>&1`: true,
		"":                               false,
		"true":                           false,
		"exit 3":                         false,
		"time make":                      false,
		"module list":                    false,
		"A=1 make":                       false,
		"make; make install":             false,
		"make && make install":           false,
		"make | tee log":                 false,
		"make &":                         false,
		"make\nmake install":             false,
		"make # it's\nmake # '":          false,
		`make \'; make \'`:               false,
		`make "$(a '"')"; make`:          false,
		"$TOOL x":                        false,
		"f () { :; }":                    false,
	} {
		want := line
		if replaces {
			want = "exec " + line
		}
		job := Job{Start: &agentproto.Start{Command: line, Env: []string{"BASH_FUNC_module%%=() { :; }"}}}
		if got := job.CommandLine(); got != want {
			t.Errorf("%q runs as %q", line, got)
		}
	}
}

func TestPaths(t *testing.T) {
	start := &agentproto.Start{Attempt: agentproto.Attempt{Job: sched.JobRef{ID: 12, Index: 3}}, SubmitDir: "/from/%J"}
	job := Job{Start: start, Home: "/home/ann", WorkDir: "/work/100%I"}
	for name, want := range map[string]string{
		"o.%J.%I": "/work/100%I/o.12.3", "./50%": "/work/100%I/50%", "../o": "/work/100%I/../o",
		"~/o": "/home/ann/o", "~o": "/work/100%I/~o", "/o/%J": "/o/12",
	} {
		if got := job.Path(name); got != want {
			t.Errorf("the file %q is %q, want %q", name, got, want)
		}
	}
	for dir, want := range map[string]string{"": "/from/%J", "/from/%J": "/from/%J", ".": "/from/%J", "a/%I": "/from/%J/a/3", "~": "/home/ann"} {
		start.Dir = dir
		if job.AskedDir() != want {
			t.Errorf("the directory %q is %q, want %q", dir, job.AskedDir(), want)
		}
	}
}
