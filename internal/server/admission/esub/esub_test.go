package esub

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const preamble = `. "$LSB_SUB_PARM_FILE"; set_() { echo "$*" >>"$LSB_SUB_MODIFY_FILE"; }` + "\n"

// newSite makes scripts that any account can run, of which esub.site is mandatory. Each starts with the preamble.
func newSite(t *testing.T, scripts map[string]string) *config.Config {
	dir, err := os.MkdirTemp("", "esub-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	err = os.Chmod(dir, 0o777)
	for name, text := range scripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(preamble+text), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	site := config.Default()
	site.Esub = config.Esub{Dir: dir, Mandatory: []string{"site"}, Timeout: time.Minute}
	return site
}

func submit(t *testing.T, site *config.Config, job wire.Submission) (wire.Submission, []string, error) {
	return new(Runner).Run(t.Context(), site, Request{User: "ann", UID: 1234, Owner: "ann", Host: "desk", Job: job})
}

func TestScriptsChangeAJob(t *testing.T) {
	site := newSite(t, map[string]string{"esub.site": `
set_ LSB_SUB_JOB_NAME="\"$USER-$LSB_SUB_JOB_NAME\""
set_ LSB_SUB_RLIMIT_RUN=$((LSB_SUB_RLIMIT_RUN * 2))
set_ LSB_SUB_RLIMIT_RSS=$((LSB_SUB_RLIMIT_RSS + LSB_SUB_MEM_USAGE))
set_ LSB_SUB_NUM_PROCESSORS=$((LSB_SUB_MAX_NUM_PROCESSORS - 1))
set_ LSB_SUB_EXCLUSIVE=SUB_RESET
set_ LSB_SUB_QUEUE=first; set_ 'LSB_SUB_QUEUE = "last"'
set_ LSB_SUB_CHKPNT_DIR=x
grep COMMAND_LINE "$LSB_SUB_PARM_FILE" >>"$LSB_SUB_MODIFY_FILE"
printf 'A="$(no) b"\nB=SUB_RESET\n' >"$LSB_SUB_MODIFY_ENVFILE"
echo for eexec; echo moved >&2`})
	array := []sched.Range{{First: 1, Last: 9, Step: 2}, {First: 20, Last: 20, Step: 1}}
	job := wire.Submission{
		Name: "n", Array: array, Throttle: 2, Script: "#!/bin/sh\none\n\"two\"\n", Env: []string{"A=1", "B=2", "C=3"},
		RunLimit: time.Minute, MemoryLimit: "1GB", Nodes: 3, Requirements: []string{"rusage[mem=2GB]"},
	}
	want := wire.Submission{
		Name: "ann-n", Array: array, Throttle: 2, Script: job.Script, Env: []string{"C=3", "A=$(no) b"}, Queue: "last",
		RunLimit: 2 * time.Minute, MemoryLimit: "3072", Slots: 2, Requirements: []string{"rusage[mem=2GB]", "span[ptile=1]"},
	}
	got, said, err := submit(t, site, job)
	if d := cmp.Diff(want, got) + cmp.Diff([]string{"moved", "ignoring LSB_SUB_CHKPNT_DIR, which esub.site sets"}, said); err != nil || d != "" {
		t.Errorf("%v\n%s", err, d)
	}
}

func TestScriptsRunInOrderAndCleanly(t *testing.T) {
	t.Setenv("SECRET", "of the controller")
	note := `set_ LSB_SUB_PROJECT_NAME="$LSB_SUB_PROJECT_NAME ${0##*/}/$#/$2$SECRET"`
	site := newSite(t, map[string]string{"esub": note, "esub.site": note + `; [ $(id -u) != 0 ]`, "esub.mpi": note})
	job, _, err := submit(t, site, wire.Submission{
		Hooks: "site mpi(a, b $(c)) site(off)", Env: []string{"SECRET=of the user", "LSB_ESUB_METHOD=mpi", "PATH=/nowhere"},
	})
	if want := "esub/0/ esub.site/0/ esub.mpi/2/b $(c) esub.site/1/"; err != nil || job.Project != want {
		t.Errorf("got %q, %v; want %q", job.Project, err, want)
	}
}

func TestRefusals(t *testing.T) {
	const rename = `printf '%b\n' "LSB_SUB_JOB_NAME=\"x-$LSB_SUB_JOB_NAME\"" 'LSB_SUB_QUEUE="billed"' >>"$LSB_SUB_MODIFY_FILE"`
	for _, c := range []struct {
		script string
		job    wire.Submission
		want   string
	}{
		{script: `sleep 1000 & echo no >&2; exit 97`, want: "request aborted by esub.site: no"},
		{script: `echo name a project >&2; exit $LSB_SUB_ABORT_VALUE`, want: "request aborted by esub.site: name a project"},
		{script: `exit 3`, want: "it failed (exit status 3)"},
		{script: `kill -9 $$`, want: "it failed (signal: killed)"},
		{script: `set_ rubbish`, want: "line 1 is not NAME=value"},
		{script: `set_ LSB_SUB_RLIMIT_RUN=1:30`, want: "expected a whole number"},
		{script: `set_ 'LSB_SUB_PROJECT_NAME="p" # default'`, want: "closing quote"},
		{script: `set_ LSB_SUB_COMMAND_LINE="nice $LSB_SUB_COMMAND_LINE"`, job: wire.Submission{Script: "one # first\ntwo"}, want: "use a job starter"},
		{script: `echo "not $LSB_SUB_JOB_GROUP" >&2; exit 97`, job: wire.Submission{Labels: wire.Labels{JobGroup: "a/../vip/"}}, want: "not /vip"},
		{script: `ln -s /etc/passwd "$LSB_SUB_MODIFY_FILE"`, want: "symbolic links"},
		{script: `mkfifo "$LSB_SUB_MODIFY_FILE"`, want: "must be a plain one"},
		{job: wire.Submission{Hooks: "x/../../sh"}, want: "expected names of letters"},
		{job: wire.Submission{Hooks: "site(open"}, want: "expected names of letters"},
		{job: wire.Submission{Hooks: "none"}, want: "no script esub.none"},
		{job: wire.Submission{Hooks: strings.Repeat("site ", 17)}, want: "the limit is 16"},
		{script: rename, job: wire.Submission{Name: `a"\nLSB_SUB_PROJECT_NAME="free`}, want: "leave it out"},
		{script: rename, job: wire.Submission{Name: `a"\012\0114SB_SUB_PROJECT_NAME="free`}, want: "leave it out"},
		{script: `printf '%b\n' "LSB_SUB_JOB_NAME=$LSB_SUB_JOB_NAME" >"$LSB_SUB_MODIFY_FILE"; set_ LSB_SUB_QUEUE=billed`,
			job: wire.Submission{Name: `a\c`}, want: "leave it out"},
	} {
		if _, _, err := submit(t, newSite(t, map[string]string{"esub.site": c.script}), c.job); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, on %+v: got %v, want %q", c.script, c.job, err, c.want)
		}
	}
}

func TestAMissingScriptOrFolderRefuses(t *testing.T) {
	site := newSite(t, nil)
	_, _, noScript := submit(t, site, wire.Submission{})
	site.Esub.Dir, site.Esub.Mandatory = site.Esub.Dir+"/gone", nil
	_, _, noFolder := submit(t, site, wire.Submission{})
	if !errors.Is(noScript, wire.ErrDenied) || !errors.Is(noFolder, wire.ErrDenied) {
		t.Errorf("got %v and %v", noScript, noFolder)
	}
}

func TestAHungScriptRefuses(t *testing.T) {
	site := newSite(t, map[string]string{"esub.site": "sleep 1000 & sleep 1000"})
	site.Esub.Timeout = 50 * time.Millisecond
	if _, _, err := submit(t, site, wire.Submission{}); err == nil || !strings.Contains(err.Error(), "did not end within 50ms") {
		t.Errorf("got %v", err)
	}
}

func TestAFullLineHoldsUpNobodyElse(t *testing.T) {
	site := newSite(t, map[string]string{"esub.site": ""})
	var r Runner
	var releases []func()
	for range maxAtOnce {
		done, _ := r.turns.take(t.Context(), "ann/esub.site")
		releases = append(releases, done)
	}
	if _, _, err := r.Run(t.Context(), site, Request{User: "bob"}); err != nil {
		t.Error(err)
	}
	for _, done := range releases {
		done()
	}
	if len(r.turns.lines) > 0 {
		t.Errorf("lines are left: %v", r.turns.lines)
	}
}

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", `"`, "'", `\`, "$", "$(echo ran)", "`", "\n", "\r", "!", "é", "\xff", ";", "X=1"})
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		file := show(&Request{Job: wire.Submission{Project: text}}, "MB").text()
		sourced, err := exec.Command("/bin/sh", "-c", file+`printf %s "$LSB_SUB_PROJECT_NAME"`).CombinedOutput()
		parsed, _ := parse(file)
		if want := oneLine(text); err != nil || string(sourced) != want || len(parsed) != 1 || parsed[0].value != want {
			t.Fatalf("from %q, sh reads %q (%v), and parse %+v", file, sourced, err, parsed)
		}
	})
}

func TestManualNamesEveryParameter(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/esub.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range parameters {
		if !strings.Contains(string(manual), "`"+p.name+"`") {
			t.Errorf("the manual lacks %s", p.name)
		}
	}
}
