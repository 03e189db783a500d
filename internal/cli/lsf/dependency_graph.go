package lsf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// conditionTerm is one test in a job's condition, such as done(12[3]).
type conditionTerm struct {
	on sched.JobRef
	// paired means [*]: each element looks at the one in the same position.
	paired bool
	// passing holds the states that settle the term. It is empty for counts, exit codes, and a condition with a negation.
	passing []wire.State
}

// termPattern relies on the one spelling, with ids for names, in which the controller keeps conditions.
var termPattern = regexp.MustCompile(`(\w+)\((\d+)(?:\[(\d+|\*)\])?(,?)`)

var passingStates = map[string][]wire.State{
	"done": {wire.Done}, "post_done": {wire.Done}, "exit": {wire.Exited}, "post_err": {wire.Exited},
	"ended":   {wire.Done, wire.Exited},
	"started": {wire.Running, wire.UserSuspended, wire.SystemSuspended, wire.Done, wire.Exited},
}

func termsOf(condition string) (terms []conditionTerm) {
	negates := strings.Contains(strings.ReplaceAll(condition, "!=", ""), "!")
	for _, match := range termPattern.FindAllStringSubmatch(condition, -1) {
		id, _ := strconv.ParseInt(match[2], 10, 64)
		index, _ := strconv.Atoi(match[3]) // 0 for none, and for *
		term := conditionTerm{on: sched.JobRef{ID: id, Index: index}, paired: match[3] == "*"}
		if match[4] == "" && !negates {
			term.passing = passingStates[match[1]]
		}
		terms = append(terms, term)
	}
	return terms
}

// jobGraph follows dependencies, and fetches each job once. After an error it finds nothing more.
type jobGraph struct {
	*call
	elements map[int64][]wire.Job
	// dependents holds the ids of the jobs that name each id. It is filled when first needed.
	dependents map[int64][]int64
	err        error
}

func (g *jobGraph) elementsOf(id int64) []wire.Job {
	if _, fetched := g.elements[id]; !fetched && g.err == nil {
		g.elements[id], _, g.err = g.list(selection{filter: wire.Filter{Jobs: []sched.JobRef{{ID: id}}}})
	}
	return g.elements[id]
}

func (g *jobGraph) termsOf(id int64) []conditionTerm {
	elements := g.elementsOf(id)
	if len(elements) == 0 {
		return nil
	}
	return termsOf(elements[0].Dependency)
}

// across returns the elements of the job at the other end of a term from ref.
func (g *jobGraph) across(term conditionTerm, ref sched.JobRef, other int64) []wire.Job {
	own, others := g.elementsOf(ref.ID), g.elementsOf(other)
	position, found := slices.BinarySearchFunc(own, ref.Index, func(j wire.Job, index int) int { return cmp.Compare(j.Index, index) })
	if term.paired && found && len(own) == len(others) {
		return others[position : position+1]
	}
	return others
}

func (g *jobGraph) parents(ref sched.JobRef) (parents []wire.Job) {
	for _, term := range g.termsOf(ref.ID) {
		for _, parent := range g.across(term, ref, term.on.ID) {
			named := term.on.Index == 0 || term.on.Index == parent.Index
			settled := g.options.has("p") && slices.Contains(term.passing, parent.State)
			if named && !settled {
				parents = append(parents, parent)
			}
		}
	}
	return distinctJobs(parents)
}

func (g *jobGraph) children(ref sched.JobRef) (children []wire.Job) {
	if g.dependents == nil {
		g.err = g.findDependents()
	}
	for _, id := range g.dependents[ref.ID] {
		for _, term := range g.termsOf(id) {
			if term.on.ID == ref.ID && (term.on.Index == 0 || ref.Index == 0 || term.on.Index == ref.Index) {
				children = append(children, g.across(term, ref, id)...)
			}
		}
	}
	return distinctJobs(children)
}

// findDependents looks through the jobs that bjobs -a -u all would list.
func (g *jobGraph) findDependents() error {
	g.dependents = map[int64][]int64{}
	info, err := g.clusterInfo()
	if err != nil {
		return err
	}
	var last int64
	_, err = g.each(selection{filter: wire.Filter{Ended: true, EndedSince: time.Now().Add(-info.CleanPeriod)}}, func(job wire.Job) {
		if job.ID == last {
			return
		}
		last = job.ID
		for _, term := range termsOf(job.Dependency) {
			if ids := g.dependents[term.on.ID]; len(ids) == 0 || ids[len(ids)-1] != job.ID {
				g.dependents[term.on.ID] = append(ids, job.ID)
			}
		}
	})
	return err
}

func distinctJobs(jobs []wire.Job) []wire.Job {
	slices.SortFunc(jobs, func(a, b wire.Job) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Index, b.Index)) })
	return slices.CompactFunc(jobs, func(a, b wire.Job) bool { return a.Ref() == b.Ref() })
}
