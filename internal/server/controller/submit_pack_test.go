package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func numberedJobs(count int) []wire.Submission {
	jobs := make([]wire.Submission, count)
	for i := range jobs {
		jobs[i] = wire.Submission{Name: fmt.Sprint(i + 1), Command: "true", Env: []string{fmt.Sprint("TEN=", i/10)}}
	}
	return jobs
}

func TestAPackGoesInOrderUpToItsFirstRefusal(t *testing.T) {
	const accepted = rpc.MaxPack + 15
	var asked atomic.Int64
	h := startWith(t, Options{Dir: t.TempDir(), Admit: func(_ context.Context, r *admission.Request) error {
		asked.Add(1)
		if r.Job.Name == fmt.Sprint(accepted+1) {
			return errors.New("not this one")
		}
		return nil
	}})
	jobs := numberedJobs(accepted + 5)
	for i := range 6 {
		jobs[i].Script, jobs[i].Command = strings.Repeat("#\n", 3<<19), "" // too much for one request
	}
	var last int64
	err := h.client.SubmitInOrder(t.Context(), jobs, func(receipts []wire.Receipt) error {
		for _, receipt := range receipts {
			last++
			if name := h.job(sched.JobRef{ID: receipt.ID}).Name; receipt.ID != last || name != fmt.Sprint(last) {
				t.Fatalf("receipt %d is for job %d, named %s", last, receipt.ID, name)
			}
		}
		return nil
	})
	if stored := h.store.View().LastID; !errors.Is(err, wire.ErrDenied) || last != accepted || stored != accepted || asked.Load() != accepted+1 {
		t.Errorf("%d receipts, %d jobs and %d calls of the hook, then %v", last, stored, asked.Load(), err)
	}
	stored, err := h.client.Submission(t.Context(), 25)
	must(t, err)
	if got := fmt.Sprint(stored.Env); got != "[TEN=2]" {
		t.Errorf("job 25 has the environment %s", got)
	}
}

func TestRetryOfAPackMakesNoJobTwice(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	user := rpc.Caller{User: "ann", UID: ownUID}
	if ownUID == 0 {
		user.UID = 61001
	}
	jobs := numberedJobs(3)
	for _, earlier := range []rpc.Request{
		{Op: rpc.OpSubmit, Key: rpc.PackKey("pack", 0), Submission: &jobs[0]},
		{Op: rpc.OpSubmitPack, Key: "pack", Pack: rpc.NewPack(1, jobs[1:2])},
	} {
		if _, code := h.ask(user, earlier); code != "" {
			t.Fatalf("an earlier try is refused: %v", code)
		}
	}
	reply, _ := h.ask(user, rpc.Request{Op: rpc.OpSubmitPack, Key: "pack", Pack: rpc.NewPack(0, jobs)})
	var ids []int64
	for _, receipt := range reply.Pack.Receipts {
		ids = append(ids, receipt.ID)
	}
	if got := fmt.Sprint(ids, h.store.View().LastID); got != "[1 2 3] 3" {
		t.Errorf("the ids and the last job are %s", got)
	}
}
