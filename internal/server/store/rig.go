package store

import (
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/statefile"
)

// Rig is what a simulation replaces in a store. The zero value replaces nothing.
type Rig struct {
	Disk statefile.Disk
	// Now is the clock that stamps the log's entries.
	Now func() time.Time
	// Small sizes make a short run rotate and compact its log. SnapshotBytes is the least log that is worth a snapshot.
	SegmentBytes  int
	SnapshotBytes int64
	// Tune has the last word on raft's settings.
	Tune func(*raft.Config)
}

func (r Rig) now() time.Time {
	if r.Now == nil {
		return time.Now()
	}
	return r.Now()
}
