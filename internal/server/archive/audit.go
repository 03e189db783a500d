package archive

import (
	"cmp"

	"github.com/myxce/xce/internal/proto/codec/wirecodec"
	"github.com/myxce/xce/wire"
)

// AddAuditEntry implements state.Archive. Such entries are never pruned.
func (a *Archive) AddAuditEntry(entry wire.AuditEntry) {
	payload, _ := wirecodec.AuditEntry.Marshal(&entry) // it fits, since it came in a request
	a.addEntry(newEntry(auditBucket, numbers(entry.Number), payload))
}

// Audit visits the entries with the numbers from first to last, until visit returns false.
func (a *Archive) Audit(first, last int64, visit func(wire.AuditEntry) bool) error {
	var unreadable error
	err := a.scan(auditBucket, numbers(first), numbers(last+1), func(_, payload []byte) bool {
		var entry wire.AuditEntry
		entry, unreadable = wirecodec.AuditEntry.Unmarshal(payload)
		return unreadable == nil && visit(entry)
	})
	return cmp.Or(err, a.explain(unreadable))
}
