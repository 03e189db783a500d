package resreq

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
)

func mustParse(t *testing.T, texts ...string) *Requirement {
	t.Helper()
	r, err := Parse(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func checkRoundTrip(t *testing.T, r *Requirement) {
	t.Helper()
	for _, unit := range []string{"MB", "GB"} {
		if again, err := ParseUnit(unit, r.String()); err != nil || !reflect.DeepEqual(r, again) {
			t.Errorf("with unit %s, %q reads back as %q, %v", unit, r, again, err)
		}
	}
}

var canonicalForms = map[string]string{
	" \t":                       "",
	"select[] rusage[]":         "",
	"gpu":                       "select[gpu]",
	"gpu rusage [ mem = 1.5g ]": "select[gpu] rusage[mem=1536MB]",
	"span[hosts=1], select[a] select[b || c]": "select[a && (b || c)] span[hosts=1]",
	"select[((a) && (b && !c))]":              "select[a && b && !c]",
	"select[a-(b-c)*2 > -d]":                  "select[a-(b-c)*2>-d]",
	"select[(1-swp/maxswp)<0.75]":             "select[1-swp/maxswp<0.75]",
	"select[type=X86_64 && ncpus=4]":          "select[type==X86_64 && ncpus==4]",
	"mem=20:r1m=1:-big":                       "select[mem>=20MB && r1m<=1 && !big]",
	`select[hname!=node-1.example && a=="x"]`: "select[hname!='node-1.example' && a=='x']",
	"select[chip==2650v4 && defined( lic )]":  "select[chip=='2650v4' && defined(lic)]",
	"order[-slots:cpu] same[model,type]":      "order[-slots:r1m] same[model:type]",
	"span[ptile='!']":                         "span[ptile='!']",
	"span[ptile=4] span[block=2]":             "span[block=2]",
	"span[hosts=-1]":                          "span[hosts=-1]",
	"rusage[swap=1/task, lic=2/job]":          "rusage[swp=1MB/task:lic=2/job]",
	"rusage[a=1:duration=1h:decay=1, b=2]":    "rusage[a=1:duration=60m:decay=1, b=2]",
	"rusage[a=1, duration=90s]":               "rusage[a=1:duration=90s]",
	"rusage[a=1:decay=1]":                     "rusage[a=1]",
	"rusage[a=1 || b=1] rusage[mem=5]":        "rusage[a=1:mem=5MB || b=1:mem=5MB]",
	"rusage[mem=1] rusage[mem=2]":             "rusage[mem=2MB]",
	"cu[type=rack] affinity[core(1) ]":        "affinity[core(1)] cu[type=rack]",
}

func TestCanonicalForm(t *testing.T) {
	for text, want := range canonicalForms {
		r := mustParse(t, text)
		if r.String() != want {
			t.Errorf("%q prints as %q, want %q", text, r, want)
		}
		checkRoundTrip(t, r)
	}
}

func TestRepeatedTextsJoin(t *testing.T) {
	r := mustParse(t, "a||b", "rusage[mem=2G/host:duration=10] affinity[numa]", "select[c] span[ptile=2]")
	want := [][]Usage{{{Resource: "mem", Amount: 2048 * resmgr.One, Scope: ScopeHost, Duration: 10 * time.Minute}}}
	if !reflect.DeepEqual(r.Usage, want) || r.Span != (Span{SpanTile, 2}) || r.selectText() != "(a || b) && c" {
		t.Errorf("got %s", r)
	}
	if got := r.Ignored(); !reflect.DeepEqual(got, []string{"affinity"}) {
		t.Errorf("Ignored() = %v", got)
	}
}

func TestUnitAppliesToBareMemoryOnly(t *testing.T) {
	for text, want := range map[string]string{
		"rusage[mem=2:swp=1:tmp=5:lic=3]": "rusage[mem=2048MB:swp=1024MB:tmp=5MB:lic=3]",
		"rusage[mem=100MB]":               "rusage[mem=100MB]",
		"2<mem && tmp>60 && ncpus>2":      "select[2048MB<mem && tmp>60MB && ncpus>2]",
		"mem/maxmem>0.5":                  "select[mem/maxmem>0.5]",
		"mem/ncpus>=2":                    "select[mem/ncpus>=2048MB]",
		"maxmem-1>3*4":                    "select[maxmem-1024MB>3*4096MB]",
		"mem*2>1+1":                       "select[mem*2>1024MB+1024MB]",
	} {
		if r, err := ParseUnit("GB", text); err != nil || r.String() != want {
			t.Errorf("%q: got %q, %v, want %q", text, r, err, want)
		}
	}
}

func TestFaultsHaveTheirColumn(t *testing.T) {
	for _, c := range []struct {
		text    string
		column  int
		message string
	}{
		{"select[mem>]", 12, "expected a resource or a value"},
		{"select[mem>1", 13, `expected "]", but the text ends`},
		{"select[(a]", 10, `expected ")"`},
		{"a b", 3, "expected an operator or a section"},
		{"a | b", 3, "did you mean ||"},
		{"rusgae[mem=1]", 1, `unknown section "rusgae"`},
		{"rusage[mem=12xy]", 12, `unknown unit "xy"`},
		{"rusage[mem=-1]", 12, "expected a number"},
		{"rusage[mem=1:mem=2]", 14, "reserved twice"},
		{"rusage[mem=1/core]", 14, "task, host or job"},
		{"rusage[mem=(5 1)]", 12, "several phases"},
		{"rusage[mem=1e12GB]", 12, "too large"},
		{"rusage[duration=1]", 8, "need a resource"},
		{"rusage[a=1:duration=5y]", 21, "expected a duration"},
		{"span[hosts=2]", 12, "1 or -1"},
		{"span[ptile=0]", 12, "from 1"},
		{"a=='é' && b=='x", 14, "never closed"},
		{"hname==‘a’", 8, "typographic quote"},
		{strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40), MaxDepth + 1, "nest too deeply"},
		{strings.Repeat("a||", MaxLength) + "a", MaxLength + 1, "too long"},
		{"rusage[" + strings.Repeat("a=1||", MaxAlternatives) + "a=1]", 8, "too many alternatives"},
	} {
		_, err := Parse(c.text)
		var fault *SyntaxError
		if !errors.As(err, &fault) || fault.Column != c.column || !strings.Contains(fault.Message, c.message) || len(err.Error()) > 400 {
			t.Errorf("%.40q: got %.500v, want %q at column %d", c.text, err, c.message, c.column)
		}
	}
}

func TestMerge(t *testing.T) {
	queue := mustParse(t, "select[a] order[mem] rusage[mem=200:lic=1:duration=5:decay=1] span[hosts=1] same[type]")
	for job, want := range map[string]string{
		"": queue.String(),
		"b order[ut] span[hosts=-1] same[model:type]": "select[a && b] order[ut] rusage[mem=200MB:lic=1:duration=5m:decay=1] span[hosts=-1] same[type:model]",
		"rusage[mem=100 || lic=2:duration=1]": "select[a] order[mem] rusage[mem=100MB:lic=1:duration=5m:decay=1 || " +
			"mem=200MB:duration=5m:decay=1, lic=2:duration=1m] span[hosts=1] same[type]",
	} {
		before := queue.String()
		if got := Merge(queue, mustParse(t, job)).String(); got != want || queue.String() != before {
			t.Errorf("with %q:\n got %s\nwant %s\nand the queue's became %s", job, got, want, queue)
		}
	}
	if got := Merge(nil, nil).String(); got != "" {
		t.Errorf("Merge(nil, nil) = %q", got)
	}
}

func TestMemory(t *testing.T) {
	for _, c := range []struct{ text, unit, want string }{
		{"2148", "GB", "2148 GB"},
		{"4 GB", "", "4096 MB"},
		{"512m", "GB", "0.5 GB"},
		{"2048", "KB", "2048 KB"},
		{"1.5TiB", "gb", "1536 GB"},
	} {
		if mb, err := ParseMemory(c.text, c.unit); err != nil || FormatMemory(mb, c.unit) != c.want {
			t.Errorf("%+v: got %s, %v", c, FormatMemory(mb, c.unit), err)
		}
	}
	for _, text := range []string{"", "GB", "-1", "4 pints", "1e12TB"} {
		if mb, err := ParseMemory(text, "MB"); err == nil {
			t.Errorf("ParseMemory(%q) = %v, want an error", text, mb)
		}
	}
}

func TestPublishedRequirements(t *testing.T) {
	dir := os.Getenv("XCE_TESTDATA")
	if dir == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	table, err := os.ReadFile(filepath.Join(dir, "resreq.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		text, _, _ := strings.Cut(row, "\t")
		r, err := Parse(text)
		switch typo := strings.HasSuffix(row, "\tsuspect"); {
		case typo && errors.As(err, new(*SyntaxError)):
			t.Log(err)
		case typo || err != nil:
			t.Errorf("%q: marked as a typo: %v; error: %v", text, typo, err)
		default:
			checkRoundTrip(t, r)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range canonicalForms {
		f.Add(text)
	}
	for text := range bracedForms {
		f.Add(text)
	}
	f.Add("select[mem*2>(gpu+1)*3/tmp || rack==r1 && model==local]")
	catalog, values := testHost(f)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseUnit("GB", text)
		if err != nil {
			var fault *SyntaxError
			if !errors.As(err, &fault) || fault.Column < 1 || fault.Error() == "" {
				t.Fatalf("%v has no column", err)
			}
			return
		}
		checkRoundTrip(t, r)
		conditions, _ := r.WithLocal("X86_64", "").Bind(catalog)
		for _, c := range conditions {
			c.Holds(values)
		}
	})
}
