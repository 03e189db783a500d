package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// searchTime is how long a request looks for matches before it answers with a short page.
	searchTime = 5 * time.Second
	// forecastPatience is how long the answer about one job waits for a forecast.
	forecastPatience = 2 * time.Second
)

func (a *api) jobs(r *http.Request, out *answer) ([]view.Job, error) {
	p := readParameters(r, "id", "state", "all", "user", "queue", "project", "host", "name", "search", "forecast", "after", "limit")
	filter := wire.Filter{
		User: p.Get("user"), Queue: p.Get("queue"), Project: p.Get("project"), Host: p.Get("host"),
		Name: p.Get("name"), Search: p.Get("search"), States: p.states(), Ended: p.flag("all"), Forecast: p.flag("forecast"),
	}
	if ref := p.jobRef(p.Get("id")); ref.ID != 0 {
		filter.Jobs = []sched.JobRef{ref}
	}
	after, limit := p.jobRef(p.Get("after")), p.number("limit", defaultPageSize, 1, maxPageSize)
	if p.err != nil {
		return nil, p.err
	}

	page, err := a.page(r.Context(), filter, after, limit)
	if page.Next.ID != 0 {
		p.Set("after", page.Next.String())
		out.header.Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, r.URL.Path, p.Encode()))
	}
	return view.All(page.Jobs, view.NewJob), err
}

// pageBytes is the size at which a page takes no more of the source's.
const pageBytes = 4 << 20

// page fills one page from the source's, which may be short.
func (a *api) page(ctx context.Context, filter wire.Filter, after sched.JobRef, limit int) (wire.Page, error) {
	filter.Public = true // the server connects as an admin, but anyone may be reading
	full, size := wire.Page{Next: after}, 0
	for start := time.Now(); ; {
		part, err := a.source.Page(ctx, filter, full.Next, limit-len(full.Jobs))
		if err != nil {
			return wire.Page{}, err
		}
		full.Jobs, full.Next = append(full.Jobs, part.Jobs...), part.Next
		size += codec.Size(&part)
		if full.Next.ID == 0 || len(full.Jobs) >= limit || size >= pageBytes || time.Since(start) > searchTime {
			return full, nil
		}
	}
}

// find returns one job with its history. A whole array is stood for by its first waiting element, or else its first.
func (a *api) find(ctx context.Context, ref sched.JobRef) (wire.Job, error) {
	filter := wire.Filter{Jobs: []sched.JobRef{ref}, History: true}
	first, err := a.page(ctx, filter, sched.JobRef{}, 1)
	if len(first.Jobs) == 0 {
		return wire.Job{}, cmp.Or(err, refuse(http.StatusNotFound, "there is no job %s", ref))
	}
	if first.Jobs[0].Index == ref.Index {
		return first.Jobs[0], nil
	}
	filter.States = []wire.State{wire.Pending, wire.Held}
	waiting, err := a.page(ctx, filter, sched.JobRef{}, 1)
	return append(waiting.Jobs, first.Jobs...)[0], err
}

// jobDetail is a job with, if it waits or is suspended, the reason in full.
type jobDetail struct {
	view.Job
	Why *explanation `json:"why,omitempty"`
}

type explanation struct {
	Cause         sched.Cause `json:"cause"`
	Subject       string      `json:"subject"`
	Summary       string      `json:"summary"`
	Hosts         []hostCount `json:"hosts"`
	Holders       []holder    `json:"holders"`
	MoreHolders   int         `json:"more_holders"`
	Reserved      bool        `json:"reserved"`
	ReservedStart time.Time   `json:"reserved_start,omitzero"`
	Note          string      `json:"note,omitzero"`
	Place         *place      `json:"place,omitempty"`
}

// place is how many jobs come first, or at least how many.
type place struct {
	Ahead   int  `json:"ahead"`
	AtLeast bool `json:"at_least"`
}

type hostCount struct {
	Count    int      `json:"count"`
	Cause    string   `json:"cause"`
	Examples []string `json:"examples"`
}

type holder struct {
	ID           int64     `json:"id"`
	Index        int       `json:"index"`
	User         string    `json:"user"`
	Holds        string    `json:"holds"`
	EstimatedEnd time.Time `json:"estimated_end,omitzero"`
}

func (a *api) job(r *http.Request, _ *answer) (jobDetail, error) {
	p := readParameters(r)
	ref := p.jobRef(r.PathValue("id"))
	if p.err != nil {
		return jobDetail{}, p.err
	}
	job, err := a.find(r.Context(), ref)
	if err != nil || job.State.Ended() {
		return jobDetail{Job: view.NewJob(job)}, err
	}
	detail := jobDetail{Job: view.NewJob(job)}
	switch why, err := a.source.Why(r.Context(), job.Ref()); {
	case errors.Is(err, wire.ErrEnded) || errors.Is(err, wire.ErrNotFound): // it has ended since
	case err != nil:
		return detail, err
	case why.Reason.Cause != "":
		detail.Why = newExplanation(why)
	}
	if job.State == wire.Pending || job.State == wire.Held {
		detail.Forecast = a.forecast(r.Context(), job.Ref())
	}
	return detail, nil
}

// forecast returns nil if the job no longer waits, or the controller makes none.
func (a *api) forecast(ctx context.Context, ref sched.JobRef) *view.Forecast {
	ctx, cancel := context.WithTimeout(ctx, forecastPatience)
	defer cancel()
	page, _ := a.page(ctx, wire.Filter{Jobs: []sched.JobRef{ref}, Forecast: true}, sched.JobRef{}, 1)
	switch {
	case len(page.Jobs) > 0:
		return view.NewForecast(page.Jobs[0].Forecast)
	case ctx.Err() != nil:
		return &view.Forecast{Unknown: "the forecast is still being made: ask again"}
	}
	return nil
}

func newExplanation(e sched.Explanation) *explanation {
	return &explanation{
		Cause: e.Reason.Cause, Subject: e.Reason.Subject, Summary: e.Summary,
		Hosts: view.All(e.Hosts, func(c sched.HostCount) hostCount {
			return hostCount{c.Count, c.Cause, append([]string{}, c.Examples...)}
		}),
		Holders: view.All(e.Holders, func(h sched.Holder) holder {
			return holder{h.Job.ID, h.Job.Index, h.User, h.Holds, timeOf(h.EstimatedEnd)}
		}),
		MoreHolders: e.MoreHolders, Reserved: e.Reserved, ReservedStart: timeOf(e.ReservedStart), Note: e.Note,
		Place: newPlace(e.Place),
	}
}

func newPlace(p *sched.Place) *place {
	if p == nil {
		return nil
	}
	return &place{p.Ahead, p.AtLeast}
}

func timeOf(unixNano int64) time.Time {
	if unixNano == 0 {
		return time.Time{}
	}
	return time.Unix(0, unixNano)
}
