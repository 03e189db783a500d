package sched

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr/resreq"
)

// Application is a profile: what the jobs of one application have in common, whatever their queue.
type Application struct {
	Name, Description string
	// Default marks the profile of jobs that name none. Without one, they have none.
	Default bool
	// Requirement is merged over the queue's, and a job's own over both.
	Requirement string
	// DefaultRunLimit replaces the queue's. The maximums hold beside the queue's, and 0 is none.
	DefaultRunLimit, MaxRunLimit time.Duration
	MaxJobSlots                  int
}

type application struct {
	Application
	requirement *resreq.Requirement
}

// noApplication is the profile of a job that has none.
var noApplication = &application{}

func (k *compiler) compileApplications() {
	k.applications = map[string]*application{}
	for i, spec := range k.config.Applications {
		k.at("Applications", i, "application profile", spec.Name)
		k.checkName(spec.Name, k.applications[spec.Name] != nil)
		if spec.Default && k.defaultApplication != "" {
			k.failf("Default", "another profile is already the default")
		} else if spec.Default {
			k.defaultApplication = spec.Name
		}
		k.checkRunLimits(spec.DefaultRunLimit, spec.MaxRunLimit)
		k.applications[spec.Name] = &application{spec, k.compileRequirement(spec.Requirement)}
	}
}

func (s *settings) applicationNamed(name string) (*application, error) {
	if name == "" {
		return noApplication, nil
	}
	if app := s.applications[name]; app != nil {
		return app, nil
	}
	var names []string
	for _, app := range s.config.Applications {
		names = append(names, app.Name)
	}
	return nil, fmt.Errorf("no such application profile %.60q: the profiles are %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// chooseApplication settles the profile of a job that is being admitted.
func (c *Core) chooseApplication(spec *Job) (app *application, warnings []string, err error) {
	switch {
	case spec.Application == "" && c.defaultApplication == "":
	case c.holdsSlots(spec.ID): // it is too late for another profile's starter, also if its own has gone
		if _, gone := c.applicationNamed(spec.Application); gone != nil {
			spec.Application, warnings = "", []string{"the job's application profile has gone, and no longer applies"}
		}
	case spec.Application == "":
		spec.Application, spec.Derived.Application = c.defaultApplication, true
	case len(c.applications) == 0:
		spec.Application, warnings = "", []string{"ignoring -app (application profile): the cluster has none"}
	}
	app, err = c.applicationNamed(spec.Application)
	return app, warnings, err
}

func (c *Core) holdsSlots(id int64) bool {
	j := c.jobs.get(id)
	return j != nil && j.count(running) > 0
}

func (app *application) admits(spec *Job, q *queue) error {
	switch {
	case spec.Derived.RunLimit && q.MaxRunLimit > 0 && app.DefaultRunLimit > q.MaxRunLimit:
		return fmt.Errorf("the run limit %s of application profile %s is above the %s that queue %s allows",
			app.DefaultRunLimit, app.Name, q.MaxRunLimit, q.Name)
	case app.MaxRunLimit > 0 && spec.RunLimit > app.MaxRunLimit:
		return fmt.Errorf("the run limit %s is above the %s that application profile %s allows", spec.RunLimit, app.MaxRunLimit, app.Name)
	case app.MaxJobSlots > 0 && spec.Slots > app.MaxJobSlots:
		return fmt.Errorf("too many processors requested: %d, and application profile %s allows %d", spec.Slots, app.Name, app.MaxJobSlots)
	}
	return nil
}

// tighter returns the lower of two limits, of which 0 is none.
func tighter[T int | time.Duration](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// over returns a job's own requirement merged over the profile's.
func (app *application) over(own *resreq.Requirement) *resreq.Requirement {
	if app.Requirement == "" {
		return own
	}
	return resreq.Merge(app.requirement, own)
}

// EffectiveRequirement returns a job's requirement merged with those of its profile and its queue, as the scheduler
// merges them. Of the job it reads Queue, Application and Requirement.
func (cfg Config) EffectiveRequirement(job Job) string {
	var ofQueue, ofApplication string
	if i := slices.IndexFunc(cfg.Queues, func(q Queue) bool { return q.Name == job.Queue }); i >= 0 {
		ofQueue = cfg.Queues[i].Requirement
	}
	if i := slices.IndexFunc(cfg.Applications, func(a Application) bool { return a.Name == job.Application }); i >= 0 {
		ofApplication = cfg.Applications[i].Requirement
	}
	if ofQueue == "" && ofApplication == "" {
		return job.Requirement
	}
	parse := func(text string) *resreq.Requirement {
		r, _ := resreq.Parse(text) // each was checked when it was accepted
		return r
	}
	return resreq.Merge(parse(ofQueue), resreq.Merge(parse(ofApplication), parse(job.Requirement))).String()
}
