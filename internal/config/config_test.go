package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

var bySettings = cmp.Options{cmpopts.IgnoreFields(Config{}, "File", "Source", "Hosts.Catalog"), cmpopts.IgnoreUnexported(Config{})}

func mustLoad(tb testing.TB, path string) *Config {
	tb.Helper()
	c, err := Load(path)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func named(name string, v resmgr.Value) resmgr.NameValue {
	return resmgr.NameValue{Name: name, Value: v}
}

func TestEveryKey(t *testing.T) {
	big := workermgr.HostConfig{
		Match: "big*", Slots: 64, Model: "EPYC", DispatchWindow: "20:00-8:30",
		Thresholds: []resmgr.Threshold{{Resource: "mem", Sched: resmgr.Int(1024), Stop: resmgr.Int(10)}},
		Resources: []resmgr.NameValue{
			named("bigmem", resmgr.Bool(true)), named("maxmem", resmgr.Int(256<<10)),
			named("rack", resmgr.String("007")), named("scratch", resmgr.Int(2048)),
		},
	}
	big9 := big
	big9.Match, big9.Slots = "big9", workermgr.NoSlots
	want := &Config{
		Cluster: "farm", Admins: []string{"root", "ops"}, AllowRemoteRoot: true,
		LoadInterval: 300 * time.Millisecond, HostTimeout: 900 * time.Millisecond,
		CleanPeriod: 36 * time.Hour, RecordingMaxBytes: 512 << 20,
		Sched: sched.Config{
			Policy: sched.Greedy, MemoryUnit: "GB", ReservePerSlot: true, Grace: time.Minute,
			Resources: []resmgr.Definition{
				{Name: "bigmem", Kind: resmgr.KindBool},
				{Name: "rack", Kind: resmgr.KindString},
				{Name: "scratch", Kind: resmgr.KindNumber, Consumable: true, Memory: true, Dynamic: true},
				{Name: "heat", Kind: resmgr.KindNumber, Increasing: true, Dynamic: true},
				{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true, Shared: true, Dynamic: true},
				{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true, Description: "free GPUs, as found or configured"},
			},
			Pools: []sched.Pool{
				{Name: "vcs-1", Hosts: []string{"big"}, Values: []resmgr.NameValue{named("vcs", resmgr.Int(2))}},
				{Name: "rest", Hosts: []string{"others"}, Values: []resmgr.NameValue{{Name: "vcs"}}},
			},
			HostGroups: []sched.Group{{Name: "big", Members: []string{"big*", "~big9"}}},
			UserGroups: []sched.Group{{Name: "ops", Members: []string{"u1", "u2"}}},
			Queues: []sched.Queue{{
				Name: "normal", Priority: 30, Default: true, Hosts: []string{"all", "~big"}, Requirement: "rusage[mem=2048MB]",
				Shares:           []sched.Share{{Holder: "default", Shares: 1}, {Holder: "ops@", Shares: 5}},
				RequeuePreempted: true, DefaultRunLimit: 90 * time.Minute, MaxRunLimit: 7 * 24 * time.Hour,
			}, {
				Name: "urgent", Priority: 70, Users: []string{"ops"}, Preempts: []string{"normal"},
			}},
			Limits: []sched.Limit{{
				PerUser: true, Queues: []string{"normal"}, Caps: []resmgr.NameValue{named("slots", resmgr.Int(32)), named("vcs", resmgr.Int(1))},
			}},
		},
		Hosts: workermgr.Config{Hosts: []workermgr.HostConfig{big, big9, {Match: "default"}}},
		Queues: map[string]Queue{"urgent": {}, "normal": {
			PreExec: "test -d /data", Rerunnable: true, Nice: 10, RequeueExitCodes: []int{99}, RequeueElsewhereExitCodes: []int{20},
			CPULimit: Bound[time.Duration]{Max: 10 * time.Hour}, MemoryLimit: Bound[int64]{Default: 4 << 30, Max: 16 << 30},
		}},
		Probes: []Probe{
			{Command: "probe", Interval: 15 * time.Second, Resources: []string{"scratch", "heat"}},
		},
		Queries: []Query{{Command: "lmstat-free", Interval: time.Minute, Pools: []ReportedPool{{Name: "rest", Resource: "vcs"}}}},
		Simulation: Simulation{
			AddHosts:    []AddedHost{{Name: "extra", Count: 4, CPUs: 16, Memory: 64 << 10 * resmgr.One}},
			RemoveHosts: []string{"old*"},
		},
	}
	got := mustLoad(t, "testdata/full.yaml")
	if d := cmp.Diff(want, got, bySettings); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
	if !got.IsAdmin("u2") || got.IsAdmin("u3") || !got.Has("hosts") || got.Has("load_interval") {
		t.Error("IsAdmin or Has does not follow the file")
	}
}

func TestDefaults(t *testing.T) {
	c := Default()
	row, admitted := c.Hosts.Match("anything", workermgr.Attributes{})
	if len(c.Sched.Queues) != 1 || c.Sched.Queues[0].Name != "normal" || !admitted || row.Slots != 0 ||
		c.Sched.Policy != sched.Easy || c.Sched.Grace != 10*time.Second || c.IsAdmin("u1") {
		t.Errorf("got %+v", c)
	}
	for _, text := range []string{"# nothing\n", "---\n", "queues:\nhosts: []\npolicy:\n"} {
		got, err := Parse("xce.yaml", []byte(text))
		if d := cmp.Diff(c, got, bySettings); err != nil || d != "" {
			t.Errorf("%q: %v\n%s", text, err, d)
		}
	}
}

func TestFaults(t *testing.T) {
	datadriven.RunTest(t, "testdata/faults.txt", func(_ *testing.T, d *datadriven.TestData) string {
		c, err := Parse("xce.yaml", []byte(d.Input))
		if err != nil {
			return err.Error()
		}
		return "accepted\n" + strings.Join(c.Warnings, "\n")
	})
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := mustLoad(t, "testdata/full.yaml")
	clean := string(want.Source)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF":      "\ufeff" + crlf,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"no-break spaces":   strings.ReplaceAll(clean, " ", "\u00a0"),
		"UTF-16":            utf16,
		"blanks and tabs":   strings.ReplaceAll(strings.ReplaceAll(clean, ": ", ":\t"), "\n", " \t\n\t\n"),
		"document markers":  "---\n" + clean + "---\n",
		"no final line end": strings.TrimSpace(clean),
	} {
		got, err := Parse("xce.yaml", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if d := cmp.Diff(want, got, bySettings); d != "" {
			t.Errorf("%s:\n%s", name, d)
		}
	}
}

func TestLimitsOfAFile(t *testing.T) {
	expanding := "host_groups:\n  g: &g [" + strings.Repeat("h,", 2000) + "h]\n"
	for i := range 1000 {
		expanding += fmt.Sprintf("  g%d: *g\n", i)
	}
	for want, text := range map[string]string{
		"too large":                strings.Repeat("#", MaxSize+1),
		"expands too far":          expanding,
		"exceeded max depth":       "queues: " + strings.Repeat("[", 20_000),
		"xce.yaml:2: this is not":  "policy: easy\ncluster: caf\xe9\n",
		"stopped after 200 errors": "queues:\n" + strings.Repeat("  - {title: a}\n", 1000),
	} {
		if _, err := Parse("xce.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

func TestPublishedSite(t *testing.T) {
	dir := os.Getenv("XCE_TESTDATA")
	if dir == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	if c := mustLoad(t, filepath.Join(dir, "bsub-headers", "site.yaml")); len(c.Sched.Queues) != 10 || c.Hosts.Hosts[0].Slots != 32 {
		t.Errorf("got %+v", c)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(mustLoad(f, "testdata/full.yaml").Source)
	f.Add([]byte("a: &a [*a]\nhosts: [{<<: [*a]}]\n? [x]\n: y"))
	f.Fuzz(func(t *testing.T, source []byte) {
		c, err := Parse("xce.yaml", source)
		if err != nil {
			if faults := new(Errors); !errors.As(err, faults) || len(*faults) == 0 {
				t.Fatalf("%v names no fault", err)
			}
			return
		}
		if _, err := workermgr.New(c.Hosts, workermgr.Options{}); err != nil {
			t.Fatalf("the host table refuses an accepted file: %v", err)
		}
		if out, err := sched.New().Round(sched.Input{Changes: []sched.Change{c.Sched}}); err != nil || len(out.Warnings) > 0 {
			t.Fatalf("the core refuses an accepted file: %v, %v", out.Warnings, err)
		}
	})
}
