package state

import "github.com/myxce/xce/wire"

// Note changes nothing. It carries the Request.Audit of a change that is not made in the log, such as a signal.
type Note struct{}

func (Note) apply(*State) Result { return Result{} }

func (s *State) addAuditEntry(entry wire.AuditEntry) {
	s.Audited++
	entry.Number, entry.Time = s.Audited, timeOf(s.Clock)
	s.archive.AddAuditEntry(entry)
}

// Owner returns the user of a job, however long ago it ended.
func (v *View) Owner(id int64) (string, error) {
	j, _, err := v.find(id)
	if err != nil {
		return "", err
	}
	return j.user(), nil
}
