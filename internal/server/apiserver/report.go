package apiserver

import (
	"cmp"
	"net/http"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

type report struct {
	Rows     []view.ReportRow `json:"rows"`
	Warnings []string         `json:"warnings"`
}

func (a *api) report(r *http.Request, _ *answer) (report, error) {
	p := readParameters(r, "by", "since", "until", "user", "project", "queue")
	q := wire.ReportQuery{
		By: view.ReportKeys(cmp.Or(p.Get("by"), "user")), Since: p.moment("since"), Until: p.moment("until"), Zone: time.Local.String(),
		User: p.Get("user"), Project: p.Get("project"), Queue: p.Get("queue"),
	}
	if p.err != nil {
		return report{}, p.err
	}
	used, err := a.source.Report(r.Context(), q)
	return report{Rows: view.NewReport(q.By, used), Warnings: append([]string{}, used.Warnings...)}, err
}

// moment returns the zero time for a parameter that is not given.
func (p *parameters) moment(name string) time.Time {
	if p.Get(name) == "" {
		return time.Time{}
	}
	t, err := textui.ParseMoment(p.Get(name), time.Now())
	if err != nil {
		p.fail("%s: %v", name, err)
	}
	return t
}
