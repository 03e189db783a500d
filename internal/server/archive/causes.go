package archive

import (
	"bytes"
	"strings"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

const cohortSize = 8

// AddCause implements state.Archive.
func (a *Archive) AddCause(c state.Cause) {
	a.addEntry(newEntry(causesBucket, numbers(int64(c.Cohort), c.Since), []byte(string(c.Reason.Cause)+"\x00"+c.Reason.Subject)))
}

func parseReason(payload []byte) sched.Reason {
	cause, subject, _ := strings.Cut(string(payload), "\x00")
	return sched.Reason{Cause: sched.Cause(cause), Subject: subject}
}

// Causes implements state.Archive.
func (a *Archive) Causes(cohort state.Cohort, since, until int64) (causes []state.Cause, err error) {
	err = a.scan(causesBucket, numbers(int64(cohort), 0), numbers(int64(cohort), until), func(key, payload []byte) bool {
		if number(key) <= since {
			causes = causes[:0]
		}
		causes = append(causes, state.Cause{Cohort: cohort, Since: number(key), Reason: parseReason(payload)})
		return true
	})
	return causes, err
}

// findCauses spares each cohort's cause that still held when the time that is kept began.
func (p *pruning) findCauses(r *boltfile.Reader) error {
	var spared []byte
	for key, value := range r.Under(causesBucket, nil, nil) {
		if len(key) < cohortSize || number(key) >= p.before {
			continue
		}
		if bytes.HasPrefix(spared, key[:cohortSize]) {
			p.doom(causesBucket, spared)
		}
		spared = key
		if payload, _ := payloadOf(causesBucket, key, value); parseReason(payload).Cause == "" {
			p.doom(causesBucket, key)
			spared = nil
		}
		if p.isFull() {
			break
		}
	}
	return nil
}
