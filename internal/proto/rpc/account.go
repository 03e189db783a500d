package rpc

import (
	"time"

	"github.com/myxce/xce/wire"
)

// The requests about what has been used and done.
const (
	OpReport Op = "report"
	OpWaits  Op = "waits"
	OpAudit  Op = "audit"
)

// AuditQuery asks for the entries of a period whose numbers are above After.
type AuditQuery struct {
	Since, Until time.Time
	After        int64
}

// AuditPage answers an AuditQuery. Next is the After of the next page, or 0 on the last.
type AuditPage struct {
	Entries []wire.AuditEntry
	Next    int64
}
