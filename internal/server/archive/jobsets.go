package archive

import (
	"cmp"

	"github.com/myxce/xce/internal/proto/codec/schedcodec"
	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/sched"
)

// timeSize is that of the time with which the value of a job set begins.
const timeSize = 8

// AddJobSet implements state.Archive.
func (a *Archive) AddJobSet(set sched.JobSet, at int64) {
	payload, _ := schedcodec.JobSet.Append(numbers(at), &set) // it fits, since it came in a request
	a.addEntry(newEntry(setsBucket, numbers(set.ID), payload))
}

// JobSet implements state.Archive.
func (a *Archive) JobSet(id int64) (set sched.JobSet, err error) {
	var unreadable error
	err = a.scan(setsBucket, numbers(id), numbers(id+1), func(_, payload []byte) bool {
		set, unreadable = schedcodec.JobSet.Unmarshal(payload[timeSize:])
		return false
	})
	return set, cmp.Or(err, a.explain(unreadable))
}

// findJobSets goes by when a set left the state, which is after the end of each job that names it.
func (p *pruning) findJobSets(r *boltfile.Reader) error {
	for key, value := range r.Under(setsBucket, nil, nil) {
		if payload, isSound := payloadOf(setsBucket, key, value); isSound && number(payload[:timeSize]) < p.before {
			p.doom(setsBucket, key)
		}
		if p.isFull() {
			break
		}
	}
	return nil
}
