package controller

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/wire"
)

func TestOptionsReachTheHostWithTheSitesSettings(t *testing.T) {
	t.Parallel()
	h := startHarness(t, t.TempDir(), `
job_shell: /bin/bash
job_report: none
queues: [{name: q, resreq: "select[ncpus>=0]", warning_signal: URG, warning_time: 5m, requeue_exit_codes: [9]}]`)
	ref := h.submit(wire.Submission{Held: true, Project: "chip", RunLimit: time.Hour, Options: &wire.Options{
		ShellLimits: []wire.Rlimit{{Resource: "stack", Value: 1}, {Resource: "nofile", Value: 77}},
		StackLimit:  "64", CoreLimit: "unlimited", ProcessLimit: 3, WarningTime: time.Minute, RequeueCodes: "3 EXCLUDE(4)", OutputDir: "/o/%P/%J",
	}})
	must(t, h.modify(ref, wire.Submission{Options: &wire.Options{FileLimit: "1MB"}}, "Options.FileLimit", "Options.ProcessLimit"))
	a := h.join(upToDate)
	h.act(wire.Resume, ref.ID)
	start := a.nextStart()
	want := &agentproto.Extras{
		Shell: "/bin/bash", WarningSignal: 23, WarningTime: time.Minute, RequeueCodes: "3 4", OutputDir: "/o/chip/%J",
		Rlimits: []wire.Rlimit{{Resource: "nofile", Value: 77}, {Resource: "core", Value: -1}, {Resource: "fsize", Value: 1 << 20}, {Resource: "stack", Value: 64 << 10}},
	}
	if d := cmp.Diff(want, start.Extras); d != "" || !start.NoReport || !strings.Contains(start.EffectiveRequirement, "ncpus") {
		t.Errorf("%v %q (-want +got):\n%s", start.NoReport, start.EffectiveRequirement, d)
	}
	a.finish(start.Attempt, 3)
	a.finish(a.nextStart().Attempt, 9) // the job's codes replace the queue's
	job, err := h.client.Wait(t.Context(), ref)
	must(t, err)
	expect(t, "the end", fmt.Sprint(job.Attempt, job.ExitCode), "2 9")
}

func TestNamesInDependencies(t *testing.T) {
	t.Parallel()
	for yaml, want := range map[string]string{
		"":                         "done(1) && done(2) && done(3)",
		"dependency_names: newest": "done(2) && done(3)",
	} {
		h := startHarness(t, t.TempDir(), yaml)
		h.act(wire.Kill, h.submit(wire.Submission{Name: "step"}).ID)
		h.submit(wire.Submission{Name: "step"})
		h.submit(wire.Submission{Name: "step2"})
		for _, text := range []string{"done(step*)", `"done(step) && done("step2")"`, `'step && 3'`} {
			expect(t, text, h.job(h.submit(wire.Submission{Dependency: text})).Dependency, want)
		}
	}
}

func TestNameLastsAsLongAsItsJobIsListed(t *testing.T) {
	t.Parallel()
	h := startHarness(t, t.TempDir(), "clean_period: 1s")
	first := h.submit(wire.Submission{Name: "step"})
	h.act(wire.Kill, first.ID)
	time.Sleep(time.Until(h.job(first).Ended.Add(time.Second)))
	h.submit(wire.Submission{Name: "step"})
	expect(t, "the dependency", h.job(h.submit(wire.Submission{Dependency: "step"})).Dependency, "done(2)")
}

func TestMail(t *testing.T) {
	t.Parallel()
	box := t.TempDir()
	must(t, os.WriteFile(box+"/sendmail", []byte(`{ echo "$@"; cat; } >"$0.new" && mv "$0.new" "$0.$$.sent"`), 0o600))
	h := startHarness(t, t.TempDir(), fmt.Sprintf(`mail: {command: sh %s/sendmail, to: "!U@example.org"}`, box))
	for _, address := range []string{"-oQ/tmp", "ann\nBcc: bob", "|sh", "/tmp/file", "a@b@c"} {
		_, err := h.client.Submit(t.Context(), wire.Submission{Command: "true", Options: &wire.Options{MailTo: address}})
		if !errors.Is(err, wire.ErrInvalid) || !strings.Contains(err.Error(), "not a plain mail address") {
			t.Errorf("%q: %v", address, err)
		}
	}
	a := h.join(upToDate)
	h.submit(wire.Submission{Options: &wire.Options{MailAtExit: true}})
	a.finish(a.nextStart().Attempt, 0)
	h.submit(wire.Submission{Name: "mine\n.\nBcc: bob", Options: &wire.Options{MailTo: "ann", MailAtStart: true, MailAtExit: true}})
	a.finish(a.nextStart().Attempt, 3)

	var sent, heads []string
	for deadline := time.Now().Add(time.Minute); len(sent) < 2 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		sent, _ = filepath.Glob(box + "/*.sent")
	}
	for _, path := range sent {
		text, err := os.ReadFile(path)
		must(t, err)
		head, body, _ := strings.Cut(string(text), "\nAuto-Submitted")
		heads = append(heads, head)
		if !strings.Contains(body, `<mine\n.\nBcc: bob>`) {
			t.Errorf("the name is not one line of the body:\n%s", text)
		}
	}
	slices.Sort(heads)
	const common = "-F XCE -f xce ann@example.org\nFrom: xce\nTo: ann@example.org\nSubject: Job 2 in cluster <xce> "
	if d := cmp.Diff([]string{common + "Exited", common + "Started"}, heads); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestSiteWithoutMailSaysWhatItDoes(t *testing.T) {
	t.Parallel()
	h := startHarness(t, t.TempDir(), "")
	receipt, err := h.client.Submit(t.Context(), wire.Submission{Command: "true", Options: &wire.Options{MailAtStart: true, MailAtEnd: true, MailTo: "?"}})
	must(t, err)
	if got := strings.Join(receipt.Warnings, "\n"); !strings.Contains(got, "ignoring -u, -B (mail)") || !strings.Contains(got, "-N only keeps") {
		t.Errorf("got %q", got)
	}
}
