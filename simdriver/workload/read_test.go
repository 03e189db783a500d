package workload_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/myxce/xce/simdriver/workload"
)

const sec = time.Second

const swfSample = `; Computer: made up
; UnixStartTime: 1000000000
; TimeZone: 3600
; MaxProcs: 8 (two nodes)
; MaxProcs: 99
7 50 -1 300 2 12.5 -1 -1 100 -1 1 3 1 -1 2 -1 -1 -1
8 10 -1 40 2 -1 -1 4 -1 -1 0 -1 1 -1 -1 -1 -1 -1
7 10 -1 5 1 -1 -1 1 60 -1 1 3 1 -1 2 -1 -1 -1
9 -1 -1 5 1 -1 -1 1 60 -1 1 3 1 -1 2 -1 -1 -1
10 60 -1 0 1 -1 -1 1 60 -1 1 3 1 -1 2 -1 -1 -1
11 60 -1 5 -1 -1 -1 -1 60 -1 1 3 1 -1 2 -1 -1 -1
12 60 -1 5 1 -1 -1 9 60 -1 1 3 1 -1 2 -1 -1 -1
`

// acctRecord is a JOB_FINISH record in the layout of LSF 10, submitted at 1000, with a run limit of 600.
func acctRecord(id, start, end int, hosts string) string {
	return fmt.Sprintf(`"JOB_FINISH" "10.1" %d %d 500 0 2 1000 0 0 %d "ann" "night" "span[hosts=1]" "done(4)" "" `+
		`"login" "/home/ann" "" "" "" "f" 1 "h1" %s 32 1.0 "say ""hi""" "echo ""a b""" 1.5 0.5%s "" "chip" 768 2 "" "" 3`+
		`%s 1 1110 "x" 0 600 0 0 ""`+"\n",
		end, id, start, hosts, strings.Repeat(" -1", 17), strings.Repeat(" 0", 23))
}

var acctSample = acctRecord(6, 1010, 1040, `1 "2*h1"`) + acctRecord(5, 1020, 1050, `2 "h1" "h2"`) +
	`"JOB_RESIZE" "10.1" 1060 5` + "\n" + acctRecord(7, 0, 1100, `0`) + acctRecord(8, 1200, 1100, `1 "h3"`)

func mustRead(t testing.TB, text string) *workload.Trace {
	t.Helper()
	trace, err := workload.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestSWF(t *testing.T) {
	want := &workload.Trace{
		Format: workload.SWF,
		Origin: time.Unix(1e9, 0),
		Hosts:  []workload.Host{{Name: "host", Slots: 8}},
		Jobs: []workload.Job{
			{ID: 8, Slots: 4, Submit: 10 * sec, Run: 40 * sec, Limit: 40 * sec},
			{ID: 7, User: "3", Queue: "2", Slots: 1, Submit: 10 * sec, Run: 5 * sec, Limit: 60 * sec},
			{ID: 7, User: "3", Queue: "2", Slots: 2, Submit: 50 * sec, Run: 100 * sec, Limit: 100 * sec},
		},
		Dropped: map[string]int{"no submit time": 1, "no run time": 1, "no processors": 1, "wider than the machine": 1},
	}
	got := mustRead(t, swfSample)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if _, zone := got.Origin.Zone(); zone != 3600 {
		t.Errorf("zone = %d, want 3600", zone)
	}
}

func TestAcct(t *testing.T) {
	job := func(id int64, start, end, run time.Duration) workload.Job {
		return workload.Job{
			ID: id, Index: 3, User: "ann", Queue: "night", Slots: 2, Submit: 1000 * sec, Run: run * sec, Limit: 600 * sec,
			Detail: &workload.Detail{
				Name: `say "hi"`, Project: "chip", Requirement: "span[hosts=1]", Dependency: "done(4)", Hosts: []string{"h1"},
				Start: start * sec, End: end * sec, CPUTime: 2 * sec, ExitCode: 3,
			},
		}
	}
	want := &workload.Trace{
		Format:  workload.LSBAcct,
		Origin:  time.Unix(0, 0),
		Hosts:   []workload.Host{{Name: "h1", Slots: 3}, {Name: "h2", Slots: 1}},
		Jobs:    []workload.Job{job(5, 1020, 1050, 30), job(6, 1010, 1040, 30), job(7, 0, 1100, 0)},
		Dropped: map[string]int{"not a JOB_FINISH record": 1, "times out of order": 1},
	}
	if diff := cmp.Diff(want, mustRead(t, acctSample)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAcctLayouts(t *testing.T) {
	record := acctRecord(6, 1010, 1040, `1 "2*h1"`)
	old, _, _ := strings.Cut(record, `"" "" 3`)
	for name, test := range map[string]struct {
		text  string
		limit time.Duration
	}{
		"a command of several lines": {strings.Replace(record, "echo ", "cd /\n\n# go\necho ", 1), 600 * sec},
		"LSF 6":                      {old + `"" "" 3 0 0 "" ""`, 0},
		"volclava":                   {strings.Replace(old, `"login"`, `"post" "login"`, 1) + `"" 3 0 0 "" ""`, 0},
	} {
		want := mustRead(t, record).Jobs
		want[0].Limit = test.limit
		if diff := cmp.Diff(want, mustRead(t, test.text).Jobs); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestSavedVariantsReadTheSame(t *testing.T) {
	replace := func(old, with string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, old, with) }
	}
	for name, vary := range map[string]func(string) string{
		"CRLF":             replace("\n", "\r\n"),
		"CR":               replace("\n", "\r"),
		"blank lines":      replace("\n", "\n \n\n"),
		"padding":          replace("\n", " \t\n  "),
		"tabs":             replace(" -1", "\t-1"),
		"decimal point":    replace(" 2 ", " 2.0 "),
		"BOM":              func(s string) string { return "\ufeff" + s },
		"comment":          func(s string) string { return "# exported on Monday\n" + s },
		"no final newline": strings.TrimSpace,
		"DOS end of file":  func(s string) string { return s + "\x1a" },
		"gzip":             zipped,
		"joined gzip":      func(s string) string { return zipped(s[:100]) + zipped(s[100:]) },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, sample := range []string{swfSample, acctSample} {
				if diff := cmp.Diff(mustRead(t, sample), mustRead(t, vary(sample))); diff != "" {
					t.Errorf("(-clean +variant):\n%s", diff)
				}
			}
		})
	}
}

func TestNoBreakSpacesSeparateSWFFields(t *testing.T) {
	if diff := cmp.Diff(mustRead(t, swfSample), mustRead(t, strings.ReplaceAll(swfSample, " ", "\u00a0"))); diff != "" {
		t.Errorf("(-clean +variant):\n%s", diff)
	}
}

func TestBadInputNamesCauseAndPlace(t *testing.T) {
	const header, job = "; MaxProcs: 4\n", "1 0 -1 5 1 -1 -1 1 60 -1 1 3 1 -1 2 -1 -1 -1\n"
	record := acctRecord(6, 1010, 1040, `1 "h1"`)
	for text, want := range map[string]string{
		job:                       "line 1: no MaxProcs header",
		"; MaxProcs: all\n" + job: `line 1: MaxProcs is "all"`,
		header:                    "has no jobs",
		header + job + "2 0 -1\n": `line 3: "2 0 -1" has 3 of the 18 fields`,
		header + strings.ReplaceAll(job, " ", ","):              "line 2: the fields are separated by commas",
		header + strings.Replace(job, " 5 ", " 5,5 ", 1):        `line 2: field 4 (run time) is "5,5"`,
		header + strings.Replace(job, " 0 ", " 5000000000 ", 1): "the limit is 4000000000",
		header + strings.Replace(job, " 5 ", " 0 ", 1):          "every record was dropped (no run time: 1)",
		header + strings.Repeat("1", 17<<20):                    "longer than the limit of 16 MB",
		header + "\x1b[0m" + job:                                `line 2: field 1 (job number) is "\x1b[0m1"`,
		zipped(swfSample)[:60]:                                  "the compressed file is cut short",
		record + record[:40]:                                    "line 2: the record is cut short",
		record[:15] + "\n" + record:                             "line 2: the record before this point is cut short",
		record + "Total: 1 job\n":                               `line 2: "Total: 1 job" is not a record`,
		strings.Replace(record, " 1000 ", " noon ", 1):          `field 8 (submit time) is "noon"`,
	} {
		if _, err := workload.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
}

func TestOtherKindsOfFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                             "empty",
		"PK\x03\x04\x00":                  "zip",
		"\xfd7zXZ\x00":                    "xz",
		"\x7fELF\x00":                     "binary",
		"policy: easy\n":                  "YAML configuration",
		"#!/bin/sh\ntrue\n":               "job script",
		"<!DOCTYPE html>":                 "HTML",
		`{"jobs": 1}`:                     "JSON",
		"job_id,submit,start,end,procs\n": "CSV",
		"\x28\xb5\x2f\xfd\x00":            "zstd",
		"lsb.acct.1:" + acctSample[:40]:   "grep -h",
		`"JOB_NEW" "10.1" 1000 5`:         "lsb.events",
	} {
		_, err := workload.Read(strings.NewReader(text))
		if !errors.Is(err, workload.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want ErrFormat with %q", text, err, want)
		}
	}
}

func realFile(t testing.TB, name string) string {
	dir := os.Getenv("XCE_TESTDATA")
	if dir == "" {
		t.Skip("set XCE_TESTDATA to the folder of real traces")
	}
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestRealFiles(t *testing.T) {
	for name, want := range map[string]struct{ jobs, dropped int }{
		"traces/KTH-SP2.swf.gz":   {28481, 8},
		"traces/NASA-iPSC.swf.gz": {18066, 173},
		"lsb-acct/aws.lsb.acct":   {82, 0},
		"lsb-acct/xdmod.lsb.acct": {2, 0},
	} {
		trace := mustRead(t, realFile(t, name))
		dropped := 0
		for _, n := range trace.Dropped {
			dropped += n
		}
		if len(trace.Jobs) != want.jobs || dropped != want.dropped {
			t.Errorf("%s: %d jobs and %d dropped, want %+v", name, len(trace.Jobs), dropped, want)
		}
		if strings.Contains(name, "xdmod") && trace.Jobs[0].Limit != 12*time.Hour {
			t.Errorf("%s: run limit = %v, want the 12 hours of the job's script", name, trace.Jobs[0].Limit)
		}
	}
}

func BenchmarkReadHPC2N(b *testing.B) {
	text := realFile(b, "traces/HPC2N.swf.gz")
	b.ReportAllocs()
	for b.Loop() {
		mustRead(b, text)
	}
}

func FuzzReadSWF(f *testing.F)  { fuzzRead(f, swfSample) }
func FuzzReadAcct(f *testing.F) { fuzzRead(f, acctSample) }

func fuzzRead(f *testing.F, sample string) {
	f.Add(sample)
	f.Add(zipped(sample))
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := workload.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		var previous time.Duration
		for _, job := range trace.Jobs {
			if job.Submit < previous || job.Run < 0 || job.Limit < 0 || job.Slots < 1 {
				t.Fatalf("after a submission at %v came %+v", previous, job)
			}
			previous = job.Submit
		}
	})
}

func TestAnAbsurdTimeMattersOnlyIfItIsSimulated(t *testing.T) {
	const header = "; MaxProcs: 4\n"
	trace, err := workload.Read(strings.NewReader(header + "1 0 0 4294967295 1 -1 -1 1 60\n2 9999999999 0 -1 1 -1 -1 1 60\n"))
	if err != nil || len(trace.Jobs) != 1 || trace.Jobs[0].Run != time.Minute || trace.Dropped["no run time"] != 1 {
		t.Errorf("got %+v, %v; want one job of a minute, and one dropped", trace, err)
	}
	if _, err := workload.Read(strings.NewReader(header + "1 0 0 4294967295 1 -1 -1 1 -1\n")); err == nil || !strings.Contains(err.Error(), "line 2: field 4") {
		t.Errorf("got %v, want a fault in line 2, field 4", err)
	}
}
