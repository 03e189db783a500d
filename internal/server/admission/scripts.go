package admission

import (
	"context"
	"slices"

	"github.com/myxce/xce/internal/server/admission/esub"
	"github.com/myxce/xce/wire"
)

// runScripts returns the request as the site's esub scripts leave it.
func (g *Gate) runScripts(ctx context.Context, by Caller, r Request) (job wire.Submission, warnings []string, err error) {
	settings := g.Config()
	if settings.Esub.Dir == "" {
		if r.Job.Hooks != "" {
			warnings = []string{"ignoring -a (site hook): the cluster has none"}
		}
		return r.Job, warnings, nil
	}
	request := &esub.Request{
		User: by.User.Name, UID: by.User.UID, Host: by.Host, Owner: r.Owner, JobID: r.JobID, DryRun: r.DryRun, Job: r.Job,
	}
	if err := Check(&request.Job); err != nil {
		return job, nil, err
	}
	if job, warnings, err = g.scripts.Run(ctx, settings, *request); err != nil {
		return job, nil, err
	}
	if job.Queue == r.Job.Queue || !slices.Contains(r.Fields, "Queue") {
		return job, warnings, nil
	}
	// bswitch would say that the job has gone where it was sent.
	if len(r.Fields) == 1 {
		return job, nil, wire.ErrDenied.Errorf("request aborted by esub: the site puts this job in queue %q", job.Queue)
	}
	return job, append(warnings, "the site's esub puts the job in queue "+job.Queue), nil
}
