package bsub

import (
	"errors"
	"slices"

	"github.com/myxce/xce/wire"
)

// Blame adds to the cluster's refusal the option that caused it, and its line. That is the option without which
// check, the cluster's verdict on a job, is another. If there is none, the refusal stays as it is.
func (r *Request) Blame(refusal error, check func(wire.Submission) error) error {
	if errors.Is(refusal, wire.ErrDenied) {
		return refusal // a site's hook gives its own reason, and may be slow to ask again
	}
	// A hook that refuses the job without some option says nothing of that option's part in this refusal.
	same := func(err error) bool {
		return err != nil && (err.Error() == refusal.Error() || errors.Is(err, wire.ErrDenied))
	}
	named := func(name string) int {
		return slices.IndexFunc(r.settings, func(s setting) bool { return s.option.Name == name })
	}
	culprit := named("-w") // only a real submission looks up the jobs of a dependency
	if same(check(r.Submission)) {
		culprit = -1
		for i := range r.settings {
			// A queue's limit goes with the queue too, but the value that passes it is the one to name.
			if other, ok := r.without(i); ok && !same(check(other)) && (culprit < 0 || culprit == named("-q")) {
				culprit = i
			}
		}
	}
	if culprit < 0 {
		return refusal
	}
	s := r.settings[culprit]
	return s.place.errorf("%s: %w%s", s.option.Name, refusal, s.hint())
}

// without returns the job as it would be without one of its settings.
func (r *Request) without(i int) (wire.Submission, bool) {
	other, err := newRequest(slices.Delete(slices.Clone(r.settings), i, i+1), r.now)
	other.Command, other.Script = r.Command, r.Script
	return other.Submission, err == nil && other.Inherit() == nil
}
