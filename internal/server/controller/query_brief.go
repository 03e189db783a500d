package controller

import (
	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxBriefScan is the most jobs that are looked at for one page of a brief listing.
const maxBriefScan = 50_000

// briefPage lists no more of each job than a command needs to choose its targets. limit is 0 for as many as may be.
func (t *term) briefPage(selected selection, after sched.JobRef, limit int) (rpc.Reply, error) {
	reply := rpc.Reply{Page: &wire.Page{}}
	scanned, listed, size := 0, 0, 0
	for job, err := range selected.candidates(t.store, after) {
		if err != nil {
			return reply, err
		}
		if scanned == maxBriefScan || size >= replyBytes || limit > 0 && listed == limit {
			reply.Page.Next = after
			break
		}
		after = job.Ref
		scanned++
		if !selected.matches(job) {
			continue
		}
		labels := job.Labels()
		brief := rpc.Brief{State: job.State, User: job.User(), JobGroup: labels.JobGroup, Application: labels.Application, Hosts: job.Allocation().Hosts}
		if n := len(reply.Briefs); n == 0 || !reply.Briefs[n-1].SaysSame(&brief) {
			reply.Briefs = append(reply.Briefs, brief)
			size += codec.Size(&reply.Briefs[n])
		}
		run := &reply.Briefs[len(reply.Briefs)-1]
		run.Jobs = append(run.Jobs, job.Ref)
		listed++
	}
	return reply, nil
}
