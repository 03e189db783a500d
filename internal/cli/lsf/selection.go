package lsf

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// selection is the jobs that a command's options and ids pick.
type selection struct {
	filter wire.Filter
	// The controller's filter knows no groups, profiles or indices, so these narrow what it returns.
	users, hosts []string
	indices      []sched.Range
	jobGroup     groupSelector
	application  string
	// These are the periods of -C, -S and -D, which an older controller does not apply in full.
	ended, submitted, started period
	// cluster is not fetched when ids alone select, which is how most clients poll.
	cluster wire.Cluster
}

// selection reads ids and -J -q -u -m -P -g -app. Without ids or -u, only the caller's jobs count.
func (c *call) selection(ids []string) (s selection, err error) {
	s.filter = wire.Filter{Queue: c.options["q"], Project: c.options["P"]}
	s.jobGroup = newGroupSelector(c.options["g"])
	s.application = c.options["app"]
	if s.filter.Queue == "all" {
		s.filter.Queue = ""
	}
	if s.filter.Jobs, err = usercmd.ParseRefs(ids); err != nil {
		return s, usagef("Illegal job ID: %w", err)
	}
	if s.filter.Name, s.indices, err = usercmd.SplitIndices(c.options["J"]); err != nil {
		return s, usagef("-J: %w", err)
	}
	if len(ids) > 0 && !c.options.has("u", "q", "m") {
		return s, c.connect()
	}
	info, err := c.clusterInfo()
	if err != nil {
		return s, err
	}
	s.cluster = info
	switch user := c.options["u"]; {
	case user == "" && len(ids) == 0:
		s.filter.User = info.Caller
	case findGroup(info.Config.UserGroups, user) != nil:
		s.users = []string{user}
	case user != "all":
		s.filter.User = user
	}
	if queue := s.filter.Queue; queue != "" && !slices.ContainsFunc(info.Config.Queues, func(q sched.Queue) bool { return q.Name == queue }) {
		c.complainf("%s: %s", queue, noSuchQueue)
		return s, failed
	}
	if s.hosts = strings.Fields(c.options["m"]); len(s.hosts) > 0 {
		_, err = c.namedHosts(s.hosts)
	}
	return s, err
}

func (s selection) admits(job wire.Job) bool {
	onHost := func(p sched.Placement) bool { return s.cluster.Config.HostsMatch(s.hosts, p.Host) }
	inRange := func(r sched.Range) bool {
		return job.Index >= r.First && job.Index <= r.Last && (job.Index-r.First)%r.Step == 0
	}
	return (s.users == nil || s.cluster.Config.UsersMatch(s.users, job.User)) &&
		(len(s.hosts) == 0 || slices.ContainsFunc(job.Allocation.Hosts, onHost)) &&
		(s.application == "" || s.application == job.Labels.Application) &&
		(s.indices == nil || slices.ContainsFunc(s.indices, inRange)) &&
		s.jobGroup.admits(job) && s.ended.holds(job.Ended) && s.submitted.holds(job.Submitted) && s.started.holds(job.Started)
}

// list returns the selected jobs, and the ids that name none.
func (c *call) list(s selection) (jobs []wire.Job, missing []sched.JobRef, err error) {
	missing, err = c.each(s, func(job wire.Job) { jobs = append(jobs, job) })
	return jobs, missing, err
}

// oneJob returns the job that the only argument names, or the first element of that array.
func (c *call) oneJob() (wire.Job, error) {
	refs, err := usercmd.ParseRefs(c.args)
	if err != nil {
		return wire.Job{}, usagef("Illegal job ID: %w", err)
	}
	if len(refs) != 1 {
		return wire.Job{}, usagef("expected one job's id")
	}
	if err := c.connect(); err != nil {
		return wire.Job{}, err
	}
	page, err := c.cluster.Page(c.ctx, wire.Filter{Jobs: refs}, sched.JobRef{}, 1)
	if err != nil {
		return wire.Job{}, err
	}
	if len(page.Jobs) == 0 {
		c.complainOfMissing(refs)
		return wire.Job{}, failed
	}
	return page.Jobs[0], nil
}

// each is list for a command that need not hold all the jobs at once.
func (c *call) each(s selection, visit func(wire.Job)) (missing []sched.JobRef, err error) {
	return usercmd.EachJob(c.ctx, c.cluster, s.filter, func(job wire.Job) {
		if s.admits(job) {
			visit(job)
		}
	})
}

// targets returns the jobs to act on: those with the given ids; with the id 0 or -J, all that the options match;
// and with other options alone, as in LSF, the newest that they match. With states, only elements in those count.
func (c *call) targets(states ...wire.State) ([]sched.JobRef, error) {
	ids, filtered := c.args, c.options.has("J", "q", "u", "m", "P", "g", "app")
	all := slices.Equal(ids, []string{"0"})
	if all {
		ids = nil
	} else if len(ids) == 0 && !filtered {
		return nil, usagef("expected a job's id, 0 for all your jobs, or one of -J, -q, -u, -m, -P and -g")
	}
	s, err := c.selection(ids)
	if err != nil || len(ids) > 0 && !filtered && states == nil {
		return s.filter.Jobs, err
	}
	if s.filter.States = states; len(ids) == 0 {
		s.filter.EndedSince = time.Now().Add(-s.cluster.CleanPeriod)
	}
	s.jobGroup.nested = strings.HasSuffix(c.options["g"], "/") // as in LSF, a control otherwise spares the groups below
	s.filter.Brief = true
	var refs []sched.JobRef
	someElements := states != nil || s.indices != nil || len(s.hosts) > 0 || slices.ContainsFunc(s.filter.Jobs, func(r sched.JobRef) bool { return r.Index > 0 })
	missing, err := c.each(s, func(job wire.Job) {
		if !someElements {
			job.Index = 0
		}
		if len(refs) == 0 || refs[len(refs)-1] != job.Ref() {
			refs = append(refs, job.Ref())
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(refs) == 0 && len(missing) == 0:
		c.complainf("No matching job found")
		if c.options.has("g") && !s.jobGroup.nested {
			c.complainf("To reach the groups below it too, give -g %s/", c.options["g"])
		}
		return nil, failed
	case !all && len(ids) == 0 && !c.options.has("J"):
		return refs[len(refs)-1:], nil
	}
	inStates := ""
	if states != nil {
		inStates = " in state " + strings.Join(view.All(states, func(s wire.State) string { return string(s) }), ", ")
	}
	for _, ref := range missing {
		c.complainf("Job <%s>: No matching job found%s", ref, inStates)
	}
	if len(refs) == 0 {
		return nil, failed
	}
	return refs, nil
}

// complainAbout says in LSF's words why something could not be done to a job.
func (c *call) complainAbout(job sched.JobRef, err error) {
	message := err.Error()
	switch {
	case errors.Is(err, wire.ErrEnded):
		message = "Job has already finished"
	case errors.Is(err, wire.ErrDenied):
		message = "User permission denied: " + message
	case errors.Is(err, wire.ErrNotFound) && !strings.Contains(message, "queue"):
		message = "No matching job found"
	}
	c.complainf("Job <%s>: %s", job, message)
}

// complainOfMissing names the ids that were not found.
func (c *call) complainOfMissing(missing []sched.JobRef) {
	for _, ref := range missing {
		c.complainf("%s", notFound(ref))
	}
}

func notFound(ref sched.JobRef) string { return "Job <" + ref.String() + "> is not found" }

// statesAsked returns the states that -p, -r, -s and -e ask for, and done with -d.
func (o options) statesAsked(done ...wire.State) []wire.State {
	var states []wire.State
	add := func(option string, asked ...wire.State) {
		if o.has(option) {
			states = append(states, asked...)
		}
	}
	add("p", wire.Pending, wire.Held)
	add("r", wire.Running, wire.Unknown) // a job on a silent host must not look ended to a poller
	add("s", wire.Held, wire.UserSuspended, wire.SystemSuspended)
	add("d", done...)
	add("e", wire.Exited)
	return states
}
