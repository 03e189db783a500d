package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/server/jobtable"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// statesInOrder is the order in which a table sorts states, and chooses an element to stand for its array.
var statesInOrder = []wire.State{
	wire.Pending, wire.Held, wire.Running, wire.SystemSuspended, wire.UserSuspended, wire.Unknown, wire.Zombie, wire.Exited, wire.Done,
}

// checkTable ties a table to one that is made from the whole listing.
func (m *model) checkTable(t *rapid.T) {
	q := jobtable.Query{
		TableQuery: rpc.TableQuery{
			Elements: rapid.Bool().Draw(t, "elements"), Descending: rapid.Bool().Draw(t, "descending"),
			Sort:   rapid.SampledFrom([]string{"id", "user", "state", "slots"}).Draw(t, "sort"),
			Offset: rapid.IntRange(0, 2).Draw(t, "offset"), Limit: rapid.IntRange(1, 3).Draw(t, "limit"),
		},
		User:   rapid.SampledFrom([]string{"", "", "ann"}).Draw(t, "user"),
		Host:   rapid.SampledFrom([]string{"", "", "h1"}).Draw(t, "host"),
		States: rapid.SliceOfN(rapid.SampledFrom(statesInOrder), 0, 5).Draw(t, "states"),
		Show:   func(job state.Job) wire.Job { return job.Info(true) }, Now: time.Unix(0, m.now),
	}
	q.Matches = func(job state.Job) bool { return cmp.Or(q.User, job.User()) == job.User() }
	switch rapid.IntRange(0, 4).Draw(t, "bound") {
	case 3:
		q.Job = sched.JobRef{ID: m.drawID(t), Index: rapid.IntRange(0, 3).Draw(t, "index")}
	case 4:
		q.Before = m.drawID(t)
	}
	got, err := jobtable.Make(context.Background(), m.View(), q)
	must(t, err)
	want := plainTable(infos(t, m.Store, everything), q)
	same(t, "the total", got.Total, want.Total)
	same(t, "the counts", got.Counts, want.Counts)
	same(t, "the rows", got.Rows, want.Rows, cmpopts.EquateEmpty())
}

func plainTable(all []wire.Job, q jobtable.Query) (table rpc.Table) {
	found := slices.DeleteFunc(slices.Clone(all), func(j wire.Job) bool { return !isInTable(j, q) })
	table.Counts = countStates(found)
	if !q.Elements && q.Host == "" && q.Job.Index == 0 {
		slices.SortStableFunc(found, func(a, b wire.Job) int { return cmp.Or(cmp.Compare(a.ID, b.ID), compareStates(a, b)) })
		for _, j := range slices.CompactFunc(found, func(a, b wire.Job) bool { return a.ID == b.ID }) {
			elements := slices.DeleteFunc(slices.Clone(all), func(el wire.Job) bool { return el.ID != j.ID || el.Index == 0 })
			table.Rows = append(table.Rows, rpc.TableRow{Job: j, Array: countStates(elements)})
		}
	} else {
		table.Rows = view.All(found, func(j wire.Job) rpc.TableRow { return rpc.TableRow{Job: j} })
	}
	slices.SortFunc(table.Rows, func(x, y rpc.TableRow) int {
		a, b := x.Job, y.Job
		orders := map[string]int{"user": cmp.Compare(a.User, b.User), "state": compareStates(a, b), "slots": cmp.Compare(view.Slots(a), view.Slots(b))}
		return cmp.Or(orders[q.Sort], cmp.Compare(a.ID, b.ID), cmp.Compare(a.Index, b.Index))
	})
	if q.Descending {
		slices.Reverse(table.Rows)
	}
	table.Total = len(table.Rows)
	table.Rows = table.Rows[min(q.Offset, table.Total):min(q.Offset+q.Limit, table.Total)]
	return table
}

func isInTable(j wire.Job, q jobtable.Query) bool {
	return cmp.Or(q.User, j.User) == j.User && cmp.Or(q.Job.ID, j.ID) == j.ID && cmp.Or(q.Job.Index, j.Index) == j.Index &&
		(q.Before == 0 || j.ID < q.Before) && (len(q.States) == 0 || slices.Contains(q.States, j.State)) &&
		(q.Host == "" || slices.Contains(view.NewJob(j).Hosts, q.Host))
}

func compareStates(a, b wire.Job) int {
	return cmp.Compare(slices.Index(statesInOrder, a.State), slices.Index(statesInOrder, b.State))
}

func countStates(jobs []wire.Job) (counts []rpc.StateCount) {
	byState := map[wire.State]int{}
	for _, j := range jobs {
		byState[j.State]++
	}
	for _, each := range statesInOrder {
		if byState[each] > 0 {
			counts = append(counts, rpc.StateCount{State: each, Count: byState[each]})
		}
	}
	return counts
}
