package resreq

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
)

var bracedForms = map[string]string{
	"{gpu}":                     "{select[gpu]}",
	" 4 * { } ":                 "4*{}",
	"{2*mem>1}":                 "{select[2*mem>1MB]}",
	"1*{mem=20:-big}+{a=='}{'}": "1*{select[mem>=20MB && !big]} + {select[a=='}{']}",
	"1*{select[LN]span[hosts=1]} +\n 84*{select[CN&&(hname!=a-1)]order[!-slots]span[ptile=42] }": "1*{select[LN] span[hosts=1]} + " +
		"84*{select[CN && hname!='a-1'] order[-slots] span[ptile=42]}",
	"{1*{a} + 2*{b}}":                     "1*{select[a]} + 2*{select[b]}",
	"{1*{a} + 2*{b}} same[rack]":          "{1*{select[a]} + 2*{select[b]}} same[rack]",
	"rusage[lic=1] 1*{a} + {b}":           "{1*{select[a]} + {select[b]}} rusage[lic=1]",
	"{a}@0||{{b}}@10 || 2*{x} + 4*{y}@5":  "{select[a]} || {select[b]}@10 || {2*{select[x]} + 4*{select[y]}}@5",
	"2*{rusage[a=1||b=1]} || {cu[pref] }": "{2*{rusage[a=1 || b=1]}} || {cu[pref]}",
}

func TestCanonicalFormOfBraces(t *testing.T) {
	for text, want := range bracedForms {
		r := mustParse(t, text)
		if r.String() != want {
			t.Errorf("%q prints as %q, want %q", text, r, want)
		}
		checkRoundTrip(t, r)
	}
}

func TestFaultsInBracesHaveTheirColumn(t *testing.T) {
	for _, c := range []struct {
		text    string
		column  int
		message string
	}{
		{"2*{a", 3, "never closed"},
		{"2*{a + 4*{b}", 10, "is a } missing"},
		{"1*{a} + 2*{select[b}", 20, `expected "]", not "}"`},
		{"0*{a}", 1, "from 1"},
		{"n*{a}", 1, "a number of slots"},
		{"{a} + 2*{b}", 1, "only the last term"},
		{"2*{a} +", 8, `expected "{"`},
		{"2*{a} 4*{b}", 7, `"+", "||" or a section`},
		{"{a} | {b}", 5, "did you mean ||"},
		{"{a}@5 || {b}", 4, "first alternative"},
		{"{a} || {b}@soon", 11, "expected a delay"},
		{"{{{a}}}", 3, "braces inside"},
		{"{{a} || {b}}", 6, `expected "}"`},
		{"a || {b}", 6, "cannot open here"},
		{"{a} same[x] {b}", 13, "only one requirement in braces"},
		{"1*{} + 1*{rusage[a=1||b=1]}", 8, "cannot have ||"},
		{strings.Repeat("1*{}+", MaxTerms) + "{}", 5*MaxTerms + 1, "too many terms"},
		{strings.Repeat("{}||", MaxAlternatives) + "{}", 4*MaxAlternatives + 1, "too many alternatives"},
	} {
		_, err := Parse(c.text)
		fault, ok := errors.AsType[*SyntaxError](err)
		if !ok || fault.Text != c.text || fault.Column != c.column || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%q: got %v, want %q at column %d", c.text, err, c.message, c.column)
		}
	}
}

func TestMergeWithBraces(t *testing.T) {
	for _, c := range []struct{ queue, job, want string }{
		{"q rusage[mem=9] span[hosts=1]", "1*{a rusage[mem=1]} + {span[ptile=2]}",
			"select[q && a] rusage[mem=1MB] span[hosts=1]; select[q] rusage[mem=9MB] span[ptile=2]"},
		{"{a} || {b}", "", "select[a]; select[b]"},
		{"{a} || {b} select[q]", "c", "select[q && c]"},
		{"{a} || {b}", "2*{c}", "select[c]"},
	} {
		parts := Merge(mustParse(t, c.queue), mustParse(t, c.job)).Parts()
		if got := join(parts, "; ", (*Requirement).String); got != c.want {
			t.Errorf("%q over %q has the parts %q, want %q", c.job, c.queue, got, c.want)
		}
	}
}

func TestTermsAreSettledAndChecked(t *testing.T) {
	r := mustParse(t, "{type==local} || {1*{} + {absent affinity[numa]}}")
	before := r.String()
	if got := r.WithLocal("ARM", "").Parts()[0].String(); got != "select[type==ARM]" || r.String() != before {
		t.Errorf("WithLocal gives %q, and leaves %q", got, r)
	}
	catalog, _ := testHost(t)
	if _, err := r.Bind(catalog); !errors.Is(err, resmgr.ErrUnknown) || !strings.HasPrefix(err.Error(), "alternative 2: term 2: select[]") {
		t.Errorf("Bind: %v", err)
	}
	if got := r.Ignored(); !reflect.DeepEqual(got, []string{"affinity"}) {
		t.Errorf("Ignored() = %v", got)
	}
}

func TestAnyBracesReadBack(t *testing.T) {
	simple := rapid.SampledFrom([]string{"", "a||b", "a=='}'", "mem>1 span[ptile='!']", "rusage[mem=1:duration=2] same[x]", "cu[type=rack]"})
	rapid.Check(t, func(rt *rapid.T) {
		r := mustParse(t, simple.Draw(rt, "outside"))
		for i := range rapid.IntRange(1, 4).Draw(rt, "alternatives") {
			a := Alternative{Delay: time.Duration(rapid.IntRange(0, 9*i).Draw(rt, "delay")) * time.Minute}
			for left := rapid.IntRange(1, 4).Draw(rt, "terms"); left > 0; left-- {
				slots := rapid.IntRange(min(left-1, 1), 99).Draw(rt, "slots")
				a.Terms = append(a.Terms, Term{slots, mustParse(t, simple.Draw(rt, "term"))})
			}
			r.Alternatives = append(r.Alternatives, a)
		}
		if again, err := Parse(r.String()); err != nil || !reflect.DeepEqual(r, again) {
			rt.Fatalf("%q reads back as %q, %v", r, again, err)
		}
	})
}
