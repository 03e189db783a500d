package apiserver

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

type cluster struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Policy  sched.Policy `json:"policy"`
	Leader  string       `json:"leader"`
	Time    time.Time    `json:"time"`
}

func (a *api) cluster(r *http.Request, _ *answer) (cluster, error) {
	c, err := a.source.Cluster(r.Context())
	return cluster{Name: c.Name, Version: c.Version, Policy: c.Config.Policy, Leader: c.Leader, Time: time.Now()}, err
}

func (a *api) queues(r *http.Request, _ *answer) ([]view.Queue, error) {
	queues, err := a.source.Queues(r.Context())
	return view.All(queues, view.NewQueue), err
}

func (a *api) shares(r *http.Request, _ *answer) ([]view.ShareTree, error) {
	trees, err := a.source.Shares(r.Context())
	return view.All(trees, view.NewShareTree), err
}

type userSlots struct {
	Name      string `json:"name"`
	Pending   int    `json:"pending_slots"`
	Running   int    `json:"running_slots"`
	Suspended int    `json:"suspended_slots"`
}

func (a *api) users(r *http.Request, _ *answer) ([]userSlots, error) {
	users, err := a.source.Users(r.Context())
	return view.All(users, func(u wire.User) userSlots {
		return userSlots{Name: u.Name, Pending: u.Pending + u.Held, Running: u.Running, Suspended: u.SystemSuspended + u.UserSuspended}
	}), err
}

// maxWaitingReasons bounds the answer, since users may make up subjects.
const maxWaitingReasons = 1000

type waitingReason struct {
	Queue   string      `json:"queue"`
	Cause   sched.Cause `json:"cause"`
	Subject string      `json:"subject"`
	Jobs    int         `json:"jobs"`
}

// waiting lists the commonest reasons first.
func (a *api) waiting(r *http.Request, _ *answer) ([]waitingReason, error) {
	p := readParameters(r, "user", "queue")
	if p.err != nil {
		return nil, p.err
	}
	demands, err := a.source.Demand(r.Context())
	user, queue := p.Get("user"), p.Get("queue")
	jobs := map[waitingReason]int{}
	for _, d := range demands {
		if cmp.Or(user, d.Request.User) == d.Request.User && cmp.Or(queue, d.Request.Queue) == d.Request.Queue {
			jobs[waitingReason{Queue: d.Request.Queue, Cause: d.Reason.Cause, Subject: d.Reason.Subject}] += d.Jobs
		}
	}
	reasons := view.All(slices.Collect(maps.Keys(jobs)), func(reason waitingReason) waitingReason {
		reason.Jobs = jobs[reason]
		return reason
	})
	slices.SortFunc(reasons, func(a, b waitingReason) int {
		return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Subject, b.Subject))
	})
	return reasons[:min(len(reasons), maxWaitingReasons)], err
}
