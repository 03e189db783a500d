package sched_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/sched"
)

func lookupJobs(name string) ([]int64, error) {
	return map[string][]int64{"build": {3}, "sim*": {4, 5}, "2nd try": {6}}[name], nil
}

func TestResolveDependency(t *testing.T) {
	for text, want := range map[string]string{
		"12":                             "done(12)",
		" build && ended( 7[2] )":        "done(3) && ended(7[2])",
		"!sim* || exit(build, > 2)":      "!(done(4) && done(5)) || exit(3, >2)",
		`(started("2nd try")||9) && 8`:   "(started(6) || done(9)) && done(8)",
		`done('build[*]')`:               "done(3[*])",
		"numdone(7, *) && numrun(7,<=1)": "numdone(7, *) && numrun(7, <=1)",
		"exit(7,3)":                      "exit(7, ==3)",
		"":                               "",
	} {
		if got, _, err := sched.ResolveDependency(text, lookupJobs); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	if _, ids, _ := sched.ResolveDependency("sim* && 4 || 1", lookupJobs); !slices.Equal(ids, []int64{1, 4, 5}) {
		t.Errorf("ids are %v", ids)
	}
}

func TestRewriteDependencyRefersToSets(t *testing.T) {
	lookup := func(_ string, set int64) (sched.JobSet, error) { return sched.JobSet{ID: max(set, 7)}, nil }
	const want = `!done("sim*"[set 7][*]) || exit('a"b'[set 7][2], >1) && done("old"[set 9]) && done(3)`
	got, ids, err := sched.RewriteDependency(`!sim*[*] || exit('a"b[2]', >1) && "old"[set 9] && 3`, lookup)
	if got != want || !slices.Equal(ids, []int64{3}) || err != nil {
		t.Errorf("got %s, %v, %v", got, ids, err)
	}
	if again, _, err := sched.ResolveDependency(want, nil); again != want {
		t.Errorf("that resolves to %s, %v", again, err)
	}
	if shown := sched.ShowDependency(want); shown != `!done("sim*"[*]) || exit('a"b'[2], >1) && done("old") && done(3)` {
		t.Errorf("it is shown as %s", shown)
	}
}

func TestResolveDependencyNamesTheColumn(t *testing.T) {
	for text, want := range map[string]string{
		"done(1) && nosuch":           `column 12: no job is named "nosuch"`,
		"finished(1)":                 `column 1: unknown test "finished"`,
		"done(1) & done(2)":           "column 9: expected && or ||",
		"done(1":                      "column 7: expected )",
		"done(1[0])":                  "column 8: expected a whole number, 1 or more",
		"numdone(1)":                  "column 10: expected ,",
		"done('a)":                    "column 6: the quote is not closed",
		strings.Repeat("(", 100):      "column 65: nested more than 64 deep",
		strings.Repeat("1&&", 30_000): "the limit is 65536",
	} {
		if _, _, err := sched.ResolveDependency(text, lookupJobs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v; want %s", text, err, want)
		}
	}
}

// Whatever resolves must be admitted as it stands, and resolve to itself.
func FuzzResolveDependency(f *testing.F) {
	for _, seed := range []string{"done(1) && !(sim* || exit(2[3], >=1))", `ended("build[*]")`, "numpend(4, *)", "(((", "-1", `"a"[set 1]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		resolved, _, err := sched.ResolveDependency(text, lookupJobs)
		if err != nil {
			return
		}
		if _, _, err := sched.New().Admit(sched.Job{ID: 99, Dependency: resolved}); err != nil {
			t.Fatalf("%q resolves to %q, which is refused: %v", text, resolved, err)
		}
		mustRound(t, sched.New(), sched.Input{Changes: []sched.Change{sched.Job{ID: 99, Dependency: resolved}}})
		if again, _, err := sched.ResolveDependency(resolved, lookupJobs); err == nil && again != resolved {
			t.Fatalf("%q resolves to %q, and that to %q", text, resolved, again)
		}
	})
}
