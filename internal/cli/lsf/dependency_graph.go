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
	// on has no ID if the test is of each job of a set.
	on  sched.JobRef
	set int64
	// paired means [*]: each element looks at the one in the same position.
	paired bool
	// passing holds the states that settle the term. It is empty for counts, exit codes, and a condition with a negation.
	passing []wire.State
}

// These rely on the one spelling in which the controller keeps conditions. Only a set has a name, which is for show.
var (
	namePattern = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	termPattern = regexp.MustCompile(`(\w+)\((?:(\d+)|\[set (\d+)\])(?:\[(\d+|\*)\])?(,?)`)
)

var passingStates = map[string][]wire.State{
	"done": {wire.Done}, "post_done": {wire.Done}, "exit": {wire.Exited}, "post_err": {wire.Exited},
	"ended":   {wire.Done, wire.Exited},
	"started": {wire.Running, wire.UserSuspended, wire.SystemSuspended, wire.Done, wire.Exited},
}

func termsOf(condition string) (terms []conditionTerm) {
	condition = namePattern.ReplaceAllString(condition, "")
	negates := strings.Contains(strings.ReplaceAll(condition, "!=", ""), "!")
	for _, match := range termPattern.FindAllStringSubmatch(condition, -1) {
		id, _ := strconv.ParseInt(match[2], 10, 64)
		set, _ := strconv.ParseInt(match[3], 10, 64)
		index, _ := strconv.Atoi(match[4]) // 0 for none, and for *
		term := conditionTerm{on: sched.JobRef{ID: id, Index: index}, set: set, paired: match[4] == "*"}
		if match[5] == "" && !negates {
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
	sets     map[int64]sched.JobSet
	// users holds what names each job and set. It is filled when first needed.
	users map[graphNode][]graphNode
	err   error
}

// graphNode is a job, or else a set of jobs.
type graphNode struct{ job, set int64 }

func (g *jobGraph) elementsOf(id int64) []wire.Job {
	if _, fetched := g.elements[id]; !fetched && g.err == nil {
		g.elements[id], _, g.err = g.list(selection{filter: wire.Filter{Jobs: []sched.JobRef{{ID: id}}, JobSets: true}})
		for _, job := range g.elements[id] {
			g.noteSets(job)
		}
	}
	return g.elements[id]
}

func (g *jobGraph) noteSets(job wire.Job) {
	for _, set := range job.JobSets {
		g.sets[set.ID] = set
	}
}

func (g *jobGraph) termsOf(id int64) []conditionTerm {
	elements := g.elementsOf(id)
	if len(elements) == 0 {
		return nil
	}
	return termsOf(elements[0].Dependency)
}

// subject returns what a term tests.
func (t conditionTerm) subject() graphNode { return graphNode{t.on.ID, t.set} }

func (g *jobGraph) jobsIn(node graphNode) []int64 {
	if node.set == 0 {
		return []int64{node.job}
	}
	ids := slices.Clone(g.sets[node.set].Jobs)
	for _, part := range g.sets[node.set].Sets {
		ids = append(ids, g.jobsIn(graphNode{set: part})...)
	}
	return ids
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
		for _, id := range g.jobsIn(term.subject()) {
			for _, parent := range g.across(term, ref, id) {
				named := term.on.Index == 0 || term.on.Index == parent.Index
				settled := g.options.has("p") && slices.Contains(term.passing, parent.State)
				if named && !settled {
					parents = append(parents, parent)
				}
			}
		}
	}
	return distinctJobs(parents)
}

func (g *jobGraph) children(ref sched.JobRef) (children []wire.Job) {
	if g.users == nil {
		g.err = g.findUsers()
	}
	seen := map[graphNode]bool{}
	// The list grows to hold each set that the job is in.
	for holders := []graphNode{{job: ref.ID}}; len(holders) > 0; holders = holders[1:] {
		for _, user := range g.users[holders[0]] {
			switch {
			case user.set == 0:
				children = append(children, g.childrenBy(holders[0], ref, user.job)...)
			case !seen[user]:
				seen[user], holders = true, append(holders, user)
			}
		}
	}
	return distinctJobs(children)
}

// childrenBy returns the elements of a job that depend on ref by their terms on subject, which is or holds it.
func (g *jobGraph) childrenBy(subject graphNode, ref sched.JobRef, id int64) (children []wire.Job) {
	for _, term := range g.termsOf(id) {
		if term.subject() == subject && (term.on.Index == 0 || ref.Index == 0 || term.on.Index == ref.Index) {
			children = append(children, g.across(term, ref, id)...)
		}
	}
	return children
}

// findUsers looks through the jobs that bjobs -a -u all would list.
func (g *jobGraph) findUsers() error {
	g.users = map[graphNode][]graphNode{}
	info, err := g.clusterInfo()
	if err != nil {
		return err
	}
	recent := wire.Filter{Ended: true, EndedSince: time.Now().Add(-info.CleanPeriod), JobSets: true}
	var last int64
	_, err = g.each(selection{filter: recent}, func(job wire.Job) {
		if job.ID == last {
			return
		}
		last = job.ID
		g.noteSets(job)
		for _, term := range termsOf(job.Dependency) {
			g.addUser(term.subject(), graphNode{job: job.ID})
		}
		// A job that is no array need not be fetched again.
		if job.Index == 0 && job.Dependency != "" {
			g.elements[job.ID] = []wire.Job{job}
		}
	})
	for id, set := range g.sets {
		for _, job := range set.Jobs {
			g.addUser(graphNode{job: job}, graphNode{set: id})
		}
		for _, part := range set.Sets {
			g.addUser(graphNode{set: part}, graphNode{set: id})
		}
	}
	return err
}

func (g *jobGraph) addUser(used, user graphNode) {
	if users := g.users[used]; len(users) == 0 || users[len(users)-1] != user {
		g.users[used] = append(users, user)
	}
}

func distinctJobs(jobs []wire.Job) []wire.Job {
	slices.SortFunc(jobs, func(a, b wire.Job) int { return a.Ref().Compare(b.Ref()) })
	return slices.CompactFunc(jobs, func(a, b wire.Job) bool { return a.Ref() == b.Ref() })
}
