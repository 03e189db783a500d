package apiserver

import (
	"net/http"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

var jobSortKeys = []string{"id", "name", "user", "queue", "state", "slots", "elapsed"}

type jobTable struct {
	Total  int         `json:"total"`
	Counts stateCounts `json:"counts"`
	Before int64       `json:"before,omitzero"`
	Rows   []jobRow    `json:"rows"`
}

type jobRow struct {
	view.Job
	Array stateCounts `json:"array,omitempty"`
}

type stateCounts map[wire.State]int

func (a *api) jobTable(r *http.Request, _ *answer) (jobTable, error) {
	p := readParameters(r, "id", "elements", "state", "user", "queue", "project", "host", "name", "search", "before", "sort", "offset", "limit")
	filter := wire.Filter{
		User: p.Get("user"), Queue: p.Get("queue"), Project: p.Get("project"), Host: p.Get("host"),
		Name: p.Get("name"), Search: p.Get("search"), States: p.states(),
	}
	order, rows := p.order("-id", jobSortKeys), p.rows()
	query := rpc.TableQuery{
		Job: p.jobRef(p.Get("id")), Elements: p.flag("elements"), Before: p.jobRef(p.Get("before")).ID,
		Sort: order.key, Descending: order.descending, Offset: rows.offset, Limit: rows.limit,
	}
	if p.err != nil {
		return jobTable{}, p.err
	}
	table, err := a.source.JobTable(r.Context(), filter, query)
	return jobTable{Total: table.Total, Counts: newStateCounts(table.Counts), Before: table.Before, Rows: view.All(table.Rows, newJobRow)}, err
}

func newJobRow(row rpc.TableRow) jobRow {
	return jobRow{view.NewJob(row.Job), newStateCounts(row.Array)}
}

func newStateCounts(list []rpc.StateCount) stateCounts {
	counts := stateCounts{}
	for _, c := range list {
		counts[c.State] = c.Count
	}
	return counts
}
