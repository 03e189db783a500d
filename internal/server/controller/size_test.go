package controller

import (
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestLargeJobsAreCutIntoPagesAndEvents(t *testing.T) {
	const elements = 300
	h := startHarness(t, t.TempDir(), "{}")
	for range 16 {
		h.submit(wire.Submission{Name: "p", Held: true})
	}
	// Each element is listed with a dependency of over 200 KiB.
	array := h.submit(wire.Submission{
		Array:      []sched.Range{{First: 1, Last: elements, Step: 1}},
		Dependency: strings.Join(slices.Repeat([]string{"numended(p*,>=1000000)"}, 580), "&&"),
	})
	var listed []sched.JobRef
	for job, err := range h.client.Jobs(t.Context(), wire.Filter{Jobs: []sched.JobRef{array}}) {
		must(t, err)
		listed = append(listed, job.Ref())
	}
	if len(listed) != elements || len(slices.Compact(listed)) != elements {
		t.Errorf("listed %d of %d elements", len(listed), elements)
	}

	leader := h.leading()
	w := &watcher{}
	for job, err := range h.store.View().Elements(array.ID, 0) {
		must(t, err)
		w.add(change{job: job})
	}
	events := 0
	must(t, leader.sendEvents(t.Context(), w, func(part []wire.Event) error {
		events += len(part)
		if size := codec.Size(&rpc.Reply{Events: part}); size > 2*replyBytes {
			t.Errorf("a reply has %d bytes", size)
		}
		return nil
	}))
	if events != elements {
		t.Errorf("sent %d of %d events", events, elements)
	}
}

func TestAJobCanBeModifiedHoweverItsDependencyHasGrown(t *testing.T) {
	h := startHarness(t, t.TempDir(), "{}")
	for range 16 {
		h.submit(wire.Submission{Name: "p", Held: true})
	}
	long, deep := strings.Join(slices.Repeat([]string{"done(p)"}, 1000), "&&"), strings.Repeat("!", 63)+"p"
	for _, dependency := range []string{long, deep} {
		ref := h.submit(wire.Submission{Held: true, Dependency: dependency})
		was := h.job(ref).Dependency
		if err := h.modify(ref, wire.Submission{Name: "renamed"}, "Name"); err != nil || h.job(ref).Dependency != was {
			t.Errorf("with a dependency of %d bytes, it now has one of %d, and the error is %.100v", len(was), len(h.job(ref).Dependency), err)
		}
	}
}
