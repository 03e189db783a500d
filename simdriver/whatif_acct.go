package simdriver

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver/workload"
)

// studyDetails finds the typical run times of an lsb.acct file, and restates its dependencies in the core's ids.
func (w *Workload) studyDetails() {
	w.dependencies, w.recalled = map[int]traceDependency{}, map[int64]bool{}
	observed, earlier := observedRuns{}, earlierJobs{byWord: map[jobWord]sched.JobSet{}}
	translating := slices.ContainsFunc(w.trace.Jobs, func(job workload.Job) bool {
		return job.Detail != nil && job.Detail.Dependency != ""
	})
	for position := range w.trace.Jobs {
		job := &w.trace.Jobs[position]
		if !neverStarted(job) {
			observed.add(job.Queue, job.Run)
		}
		if !translating || job.Detail == nil {
			continue
		}
		if job.Detail.Dependency != "" {
			w.dependencies[position] = earlier.translate(job, w.recalled)
		}
		earlier.add(job, traceRef(position).ID)
	}
	w.typical = observed.typical()
}

// requirementFitter cuts another site's requirements down to what the simulated cluster knows. An lsb.acct file
// says nothing of its hosts' types or memory, and its jobs would otherwise wait for them for ever.
type requirementFitter struct {
	catalog  *resmgr.Catalog
	unit     string
	hosts    []fitterHost
	supplied map[string]bool
	fitted   map[string]fittedRequirement
}

type fittedRequirement struct {
	text  string
	whole bool
}

type fitterHost resmgr.Values

func (h fitterHost) Value(i resmgr.Index) resmgr.Value { return resmgr.Values(h).Get(i) }

func newRequirementFitter(core *sched.Core) *requirementFitter {
	config := core.Config()
	catalog, _ := resmgr.NewCatalog(config.Resources...) // The core has accepted them.
	f := &requirementFitter{
		catalog: catalog, unit: config.MemoryUnit,
		supplied: map[string]bool{}, fitted: map[string]fittedRequirement{"": {whole: true}},
	}
	var shared []resmgr.NameValue
	for _, pool := range config.Pools {
		shared = append(shared, pool.Values...)
	}
	for _, status := range core.Hosts() {
		own := []resmgr.NameValue{{Name: "hname", Value: resmgr.String(status.Host.Name)}}
		list := slices.Concat(own, shared, status.Host.Values, status.Load.Values)
		var values resmgr.Values
		catalog.Resolve(&values, list)
		f.hosts = append(f.hosts, fitterHost(values))
		for _, entry := range list {
			f.supplied[entry.Name] = f.supplied[entry.Name] || entry.Value.IsSet()
		}
	}
	return f
}

// fit returns the part of a requirement that applies here, and whether that is all of it.
func (f *requirementFitter) fit(text string) (fitted string, whole bool) {
	known, seen := f.fitted[text]
	if !seen {
		known = f.reduce(text)
		f.fitted[text] = known
	}
	return known.text, known.whole
}

func (f *requirementFitter) reduce(text string) fittedRequirement {
	parsed, err := resreq.ParseUnit(cmp.Or(f.unit, "MB"), text)
	if err != nil {
		return fittedRequirement{}
	}
	parsed = parsed.WithLocal("", "")
	kept := *parsed
	kept.Alternatives = nil // The log has the slots that the job got, which the counts in braces need not add up to.
	kept.Usage = nil
	for _, alternative := range parsed.Usage {
		usage := slices.DeleteFunc(slices.Clone(alternative), func(u resreq.Usage) bool { return !f.supplied[u.Resource] })
		if len(usage) > 0 {
			kept.Usage = append(kept.Usage, usage)
		}
	}
	for _, candidate := range []resreq.Requirement{kept, {Usage: kept.Usage, Span: kept.Span}, {Span: kept.Span}} {
		if f.someHostMeets(&candidate) {
			return fittedRequirement{text: candidate.String(), whole: candidate.String() == parsed.String()}
		}
	}
	return fittedRequirement{}
}

func (f *requirementFitter) someHostMeets(requirement *resreq.Requirement) bool {
	conditions, err := requirement.Bind(f.catalog)
	if err != nil || slices.ContainsFunc(requirement.Same, func(name string) bool { return !f.supplied[name] }) {
		return false
	}
	return slices.ContainsFunc(f.hosts, func(host fitterHost) bool {
		return !slices.ContainsFunc(conditions, func(c resreq.Condition) bool { return !c.Holds(host) })
	})
}
