package sched

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// judgeAfresh is the plain twin of the standing verdicts. It shares nothing and keeps nothing.
func (c *Core) judgeAfresh(cl *clause, j *job, position int) verdict {
	if cl.op == opTerm {
		return c.judgeTermAfresh(*cl.term, j, position)
	}
	var verdicts []verdict
	for _, operand := range cl.operands {
		verdicts = append(verdicts, c.judgeAfresh(operand, j, position))
	}
	if cl.op == opNot {
		return verdict{!verdicts[0].met, verdicts[0].final}
	}
	return joinAfresh(verdicts, cl.op == opOr)
}

func joinAfresh(verdicts []verdict, decisive bool) verdict {
	result := verdict{met: !decisive, final: true}
	for _, v := range verdicts {
		if v.met == decisive && v.final {
			return v
		}
		if v.met == decisive {
			result.met = decisive
		}
		result.final = result.final && v.final
	}
	return result
}

func (c *Core) judgeTermAfresh(t term, j *job, position int) verdict {
	ids := []int64{t.id}
	if t.set != 0 {
		ids = c.membersOf(t.set)
	}
	var verdicts []verdict
	for _, id := range ids {
		target := c.jobs.get(id)
		if t.paired && t.test.counts == nil && j.array != nil && target.array != nil && j.size() == target.size() {
			verdicts = append(verdicts, t.judgeElement(target, position))
		} else {
			verdicts = append(verdicts, t.judge(target))
		}
	}
	return joinAfresh(verdicts, false)
}

func (c *Core) membersOf(set int64) []int64 {
	ids := slices.Clone(c.jobSets[set].Jobs)
	for _, included := range c.jobSets[set].Sets {
		ids = append(ids, c.membersOf(included)...)
	}
	return ids
}

// checkVerdicts compares each waiting element's standing verdict, and its place in line, with the plain twin.
func checkVerdicts(t *rapid.T, c *Core) {
	for _, j := range c.jobsByID() {
		d := j.dependency
		if d == nil || d.fault != nil {
			continue
		}
		parsed, _ := parseDependency(d.text, maxResolvedDependency)
		for position := range j.size() {
			want, state := c.judgeAfresh(parsed, j, position), j.state(position)
			if got := d.root.at(position); got != want {
				t.Fatalf("job %s, %s: the verdict is %v; afresh it is %v", j.ref(position), d.text, got, want)
			}
			isClear := state == waiting && j.counted.gate != gateDependency
			if (state == waiting || state == deferred) && isClear != want.met {
				t.Fatalf("job %s, %s: clear is %t, and met %t", j.ref(position), d.text, isClear, want.met)
			}
		}
	}
}

// These are few, so that conditions are shared, and jobs are named before they come and after they go.
const twinJobs, twinSets = 7, 4

func drawCondition(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case depth > 0 && kind == 0:
		return "!" + drawCondition(t, depth-1)
	case depth > 0 && kind < 3:
		return "(" + drawCondition(t, depth-1) + []string{" && ", " || "}[kind-1] + drawCondition(t, depth-1) + ")"
	}
	subject := fmt.Sprint(rapid.IntRange(1, twinJobs).Draw(t, "job"))
	if rapid.Bool().Draw(t, "of a set") {
		subject = fmt.Sprintf(`"name"[set %d]`, rapid.IntRange(1, twinSets).Draw(t, "set"))
	}
	subject += rapid.SampledFrom([]string{"", "[*]", "[*]", "[2]", "[9]"}).Draw(t, "index")
	tests := []string{"done(%s)", "ended(%s)", "exit(%s)", "exit(%s, >1)", "started(%s)", "numdone(%s, >=2)", "numrun(%s, 0)", "numpend(%s, *)"}
	return fmt.Sprintf(rapid.SampledFrom(tests).Draw(t, "test"), subject)
}

func drawDependencyChange(t *rapid.T) Change {
	id := rapid.Int64Range(1, twinJobs).Draw(t, "id")
	ref := JobRef{ID: id, Index: rapid.IntRange(0, 3).Draw(t, "index")}
	array := rapid.SampledFrom([][]Range{nil, {{1, 3, 1}}, {{1, 3, 1}}, {{2, 3, 1}}}).Draw(t, "array")
	code := rapid.IntRange(0, 2).Draw(t, "code")
	switch kind := rapid.IntRange(0, 11).Draw(t, "change"); kind {
	case 0, 1, 2:
		return Job{ID: id, Queue: "normal", Slots: 1, Array: array, Dependency: drawCondition(t, 2)}
	case 3:
		return Job{ID: id, Queue: "normal", Slots: 1, Array: array}
	case 4:
		return Modify{Job: Job{ID: id, Queue: "normal", Slots: 1, Dependency: drawCondition(t, 2)}}
	case 5:
		return Requeue{Job: ref}
	case 6:
		return Hold{Job: ref, Release: code > 0}
	case 7:
		return Ended{ID: id, Indices: array, Done: code == 0, ExitCode: code}
	case 8:
		return JobSet{ID: rapid.Int64Range(1, twinSets).Draw(t, "set")}
	case 9:
		return drawJobSet(t, rapid.Int64Range(1, twinSets).Draw(t, "set"))
	}
	return Finish{Job: ref, Done: code == 0, ExitCode: code}
}

func drawJobSet(t *rapid.T, id int64) JobSet {
	set := JobSet{ID: id, Jobs: rapid.SliceOfN(rapid.Int64Range(1, twinJobs), 1, 2).Draw(t, "jobs")}
	if id > 1 {
		set.Sets = rapid.SliceOfN(rapid.Int64Range(1, id-1), 0, 2).Draw(t, "sets")
	}
	return set
}

func TestStandingVerdictsAreThoseJudgedAfresh(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, changes := New(), []Change{Host{Name: "h", Slots: 2}}
		for id := range int64(twinSets) {
			changes = append(changes, drawJobSet(t, id+1))
		}
		for range 25 {
			changes = append(changes, rapid.SliceOfN(rapid.Custom(drawDependencyChange), 1, 4).Draw(t, "changes")...)
			if _, err := c.Round(Input{Changes: changes}); err != nil {
				t.Fatal(err)
			}
			changes = nil
			checkVerdicts(t, c)
		}
		cold, _ := Restore(c.Checkpoint())
		checkVerdicts(t, cold)

		for _, j := range c.jobsByID() {
			for position := range j.size() {
				changes = append(changes, Finish{Job: j.ref(position)})
			}
		}
		for id := int64(twinSets); id > 0; id-- {
			changes = append(changes, JobSet{ID: id})
		}
		_, err := c.Round(Input{Changes: changes})
		if left := slices.Collect(c.jobs.all); err != nil || len(left)+len(c.jobSets) > 0 {
			t.Fatalf("at the end the core has %d jobs and %d sets (%v)", len(left), len(c.jobSets), err)
		}
	})
}

func TestATermThatPairsNothingKeepsOneVerdict(t *testing.T) {
	c, ten, five := New(), []Range{{1, 10, 1}}, []Range{{1, 5, 1}}
	_, err := c.Round(Input{Changes: []Change{
		Job{ID: 1, Queue: "normal", Slots: 1},
		Job{ID: 2, Queue: "normal", Slots: 1, Array: five},
		JobSet{ID: 1, Jobs: []int64{1, 2, 3}},
		Job{ID: 4, Queue: "normal", Slots: 1, Array: ten, Dependency: `done("prep*"[set 1][*])`},
	}})
	if err != nil {
		t.Fatal(err)
	}
	verdicts := func() (count int) {
		for j := range c.jobs.all {
			for _, n := range cmp.Or(j.watchers, &watchers{}).terms {
				count += len(n.each)
			}
		}
		return count
	}
	if n := verdicts(); n > 0 {
		t.Errorf("with no array of the same size, the terms keep %d verdicts for elements", n)
	}
	if _, err := c.Round(Input{Changes: []Change{Job{ID: 3, Queue: "normal", Slots: 1, Array: ten}}}); err != nil || verdicts() != 10 {
		t.Errorf("with one array of ten, they keep %d (%v)", verdicts(), err)
	}
}
