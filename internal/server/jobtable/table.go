// Package jobtable counts, sorts and pages the jobs of a view, with an array as one row.
// It takes one pass over the live jobs, and keeps little more than the rows that it returns.
package jobtable

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	maxRows, maxOffset = 1000, 100_000
	// maxReads is how many records of the archive a table reads before it leaves out older jobs.
	maxReads = 20_000
	// checkEvery is the number of steps between two looks at the context.
	checkEvery = 4096
)

// states are in the order of sorting, which is also that in which an element is chosen to stand for its array.
var states = [...]wire.State{
	wire.Pending, wire.Held, wire.Running, wire.SystemSuspended, wire.UserSuspended, wire.Unknown, wire.Zombie, wire.Exited, wire.Done,
}

func placeOf(s wire.State) int { return slices.Index(states[:], s) }

// counts has a number for each of states.
type counts [len(states)]int

func (c *counts) list() (list []rpc.StateCount) {
	for i, n := range c {
		if n > 0 {
			list = append(list, rpc.StateCount{State: states[i], Count: n})
		}
	}
	return list
}

// Query says which jobs to list, and how to show them.
type Query struct {
	rpc.TableQuery
	// User, Host and States select as in wire.Filter, but no States means all of them.
	User, Host string
	States     []wire.State
	// Matches is given what a job's elements have in common.
	Matches func(state.Job) bool
	Show    func(state.Job) wire.Job
	Now     time.Time
}

// Make answers a query.
func Make(ctx context.Context, view *state.View, q Query) (rpc.Table, error) {
	keyOf, isKnown := sortKeys[q.Sort]
	switch {
	case !isKnown:
		return rpc.Table{}, wire.ErrInvalid.Errorf("jobs cannot be sorted by %.40q", q.Sort)
	case q.Limit < 1 || q.Limit > maxRows || q.Offset < 0 || q.Offset > maxOffset:
		return rpc.Table{}, wire.ErrLimit.Errorf("a table has 1 to %d rows, and skips at most %d", maxRows, maxOffset)
	}
	s := &scan{ctx: ctx, Query: q, keyOf: keyOf, best: ranking{size: q.Offset + q.Limit, descending: q.Descending}}
	for i, each := range states {
		s.wanted[i] = len(q.States) == 0 || slices.Contains(q.States, each)
	}
	s.Elements = q.Elements || q.Host != "" || q.Job.Index != 0
	if err := s.run(view); err != nil {
		return rpc.Table{}, err
	}
	s.table.Counts = s.counts.list()
	ranked := s.best.sorted()
	for _, e := range ranked[min(q.Offset, len(ranked)):] {
		row, err := s.rowOf(e)
		if err != nil {
			return rpc.Table{}, err
		}
		s.table.Rows = append(s.table.Rows, row)
	}
	return s.table, nil
}

// A scan is a table in the making.
type scan struct {
	ctx context.Context
	Query
	wanted [len(states)]bool
	keyOf  sortKey

	table        rpc.Table
	counts       counts
	best         ranking
	steps, reads int
	// parts is only kept to be used again.
	parts []state.Part
}

func (s *scan) run(view *state.View) error {
	if s.Job.ID != 0 {
		job, err := view.Overview(s.Job.ID)
		if errors.Is(err, wire.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return s.addJob(job)
	}
	below := int64(math.MaxInt64)
	if s.Before > 0 {
		below = s.Before
	}
	for job := range view.LiveOverviews(below) {
		if err := s.addJob(job); err != nil {
			return err
		}
	}
	if !s.wanted[placeOf(wire.Done)] && !s.wanted[placeOf(wire.Exited)] {
		return nil
	}
	return s.addArchive(view, below)
}

func (s *scan) addArchive(view *state.View, below int64) error {
	s.reads = 0
	for job, err := range view.ArchivedOverviews(s.User, below) {
		if err != nil {
			return err
		}
		if s.reads >= maxReads {
			s.table.Before = job.Common().Ref.ID + 1
			break
		}
		s.reads++
		if err := s.addJob(job); err != nil {
			return err
		}
	}
	return nil
}

// step fails once nobody waits for the table.
func (s *scan) step() error {
	s.steps++
	if s.steps%checkEvery != 0 {
		return nil
	}
	return s.ctx.Err()
}

func (s *scan) addJob(job state.Overview) error {
	if err := s.step(); err != nil || !s.Matches(job.Common()) {
		return err
	}
	s.parts = slices.DeleteFunc(job.AppendParts(s.parts[:0]), func(p state.Part) bool { return !s.wanted[placeOf(p.State)] })
	switch {
	case len(s.parts) == 0:
		return nil
	case s.Elements:
		return s.addElements(job)
	}
	lead := s.parts[0]
	for _, part := range s.parts {
		s.counts[placeOf(part.State)] += part.Count()
	}
	for _, part := range s.parts[1:] {
		if leads(part, lead) {
			lead = part
		}
	}
	e := entry{job: job, state: lead.State, isWholeArray: job.IsArray(), ref: job.Common().Ref}
	if e.isWholeArray {
		e.ref.Index = firstIndex(lead)
	}
	return s.addRow(e)
}

// leads reports whether a's first element is a better one than b's to stand for their array.
func leads(a, b state.Part) bool {
	if a.State != b.State {
		return placeOf(a.State) < placeOf(b.State)
	}
	return firstIndex(a) < firstIndex(b)
}

func firstIndex(p state.Part) int {
	for index := range p.Indices() {
		return index
	}
	return 0
}

func (s *scan) addElements(job state.Overview) error {
	for _, part := range s.parts {
		indices := part.Indices()
		switch {
		case s.Host != "" && (part.State == wire.Pending || part.State == wire.Held):
			continue
		case s.Job.Index != 0 && !part.Has(s.Job.Index):
			continue
		case s.Job.Index != 0:
			indices = slices.Values([]int{s.Job.Index})
		}
		for index := range indices {
			e := entry{job: job, state: part.State, ref: sched.JobRef{ID: job.Common().Ref.ID, Index: index}}
			if err := s.addElement(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scan) addElement(e entry) error {
	if s.Host != "" {
		s.reads++
		element, err := e.element()
		if err != nil || !slices.ContainsFunc(element.Allocation().Hosts, func(p sched.Placement) bool { return p.Host == s.Host }) {
			return err
		}
	}
	s.counts[placeOf(e.state)]++
	if err := s.addRow(e); err != nil {
		return err
	}
	return s.step()
}

func (s *scan) addRow(e entry) (err error) {
	s.table.Total++
	e.key, err = s.keyOf(e, s.Now)
	s.best.add(e)
	return err
}

func (s *scan) rowOf(e entry) (rpc.TableRow, error) {
	element, err := e.element()
	if err != nil {
		return rpc.TableRow{}, err
	}
	var all counts
	if e.isWholeArray {
		for _, part := range e.job.AppendParts(nil) {
			all[placeOf(part.State)] += part.Count()
		}
	}
	return rpc.TableRow{Job: s.Show(element), Array: all.list()}, nil
}
