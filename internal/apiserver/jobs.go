package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/myxce/xce/internal/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	// searchTime is how long a request looks for matches before it answers with a short page.
	searchTime = 5 * time.Second
)

func (a *api) jobs(r *http.Request, header http.Header) ([]view.Job, error) {
	p := readParameters(r, "id", "state", "all", "user", "queue", "project", "host", "name", "search", "after", "limit")
	filter := wire.Filter{
		User: p.Get("user"), Queue: p.Get("queue"), Project: p.Get("project"), Host: p.Get("host"),
		Name: p.Get("name"), Search: p.Get("search"), States: p.states(), Ended: p.flag("all"),
	}
	if ref := p.jobRef(p.Get("id")); ref.ID != 0 {
		filter.Jobs = []sched.JobRef{ref}
	}
	after, limit := p.jobRef(p.Get("after")), p.count("limit", defaultPageSize, maxPageSize)
	if p.err != nil {
		return nil, p.err
	}

	var jobs []wire.Job
	for start := time.Now(); len(jobs) < limit && time.Since(start) < searchTime; {
		page, err := a.source.Page(r.Context(), filter, after, limit-len(jobs))
		if err != nil {
			return nil, err
		}
		if jobs, after = append(jobs, page.Jobs...), page.Next; after.ID == 0 {
			return view.All(jobs, view.NewJob), nil
		}
	}
	p.Set("after", after.String())
	header.Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, r.URL.Path, p.Encode()))
	return view.All(jobs, view.NewJob), nil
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

func (a *api) job(r *http.Request, _ http.Header) (jobDetail, error) {
	p := readParameters(r)
	ref := p.jobRef(r.PathValue("id"))
	if p.err != nil {
		return jobDetail{}, p.err
	}
	job, err := a.source.Job(r.Context(), ref)
	if err != nil || job.State.Ended() {
		return jobDetail{Job: view.NewJob(job)}, err
	}
	detail := jobDetail{Job: view.NewJob(job)}
	switch why, err := a.source.Why(r.Context(), sched.JobRef{ID: job.ID, Index: job.Index}); {
	case errors.Is(err, wire.ErrEnded) || errors.Is(err, wire.ErrNotFound): // it has ended since
	case err != nil:
		return detail, err
	case why.Reason.Cause != "":
		detail.Why = newExplanation(why)
	}
	return detail, nil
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
		MoreHolders: e.MoreHolders, Reserved: e.Reserved, ReservedStart: timeOf(e.ReservedStart),
	}
}

func timeOf(unixNano int64) time.Time {
	if unixNano == 0 {
		return time.Time{}
	}
	return time.Unix(0, unixNano)
}
