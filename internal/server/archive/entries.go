package archive

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

// The buckets of entries. An entry needs nothing else to be read, and its value ends in a checksum that covers its
// bucket and key. That is how a salvage knows one.
const (
	ledgerBucket = "ledger" // see useKey: state.Use
	auditBucket  = "audit"  // number: wire.AuditEntry
	causesBucket = "causes" // cohort, time: sched.Reason
	setsBucket   = "sets"   // id: when it left the state, then sched.JobSet
	gapsBucket   = "gaps"   // prunedGap or salvagedGap: the time before which the ledger may lack uses; clockReset, id: the id

	patchesBucket = "patches" // time of a job's end, id: how its environment differs from the blob that it names
)

var entryBuckets = []string{ledgerBucket, auditBucket, causesBucket, setsBucket, gapsBucket, patchesBucket}

func entrySum(bucket string, key, payload []byte) uint32 {
	sum := crc32.Update(uint32(bucket[0]), crc32.IEEETable, key)
	return crc32.Update(sum, crc32.IEEETable, payload)
}

// newEntry may write to the spare room of payload.
func newEntry(bucket string, key, payload []byte) state.ArchiveItem {
	return state.ArchiveItem{Bucket: bucket, Key: key, Value: binary.BigEndian.AppendUint32(payload, entrySum(bucket, key, payload))}
}

// payloadOf reports whether a value is that of a sound entry.
func payloadOf(bucket string, key, value []byte) (payload []byte, isSound bool) {
	end := len(value) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return value[:end], binary.BigEndian.Uint32(value[end:]) == entrySum(bucket, key, value[:end])
}

func errChecksum(bucket string, key []byte) error {
	return &boltfile.DamageError{What: fmt.Sprintf("key %.32x in %.40q does not match its checksum", key, bucket)}
}

func (a *Archive) addEntry(entry state.ArchiveItem) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.entries = append(a.entries, entry)
}

// unflushedEntries returns, in order, a bucket's entries that are not on disk yet, from one key up to another.
func (a *Archive) unflushedEntries(bucket string, from, limit []byte) (found []state.ArchiveItem) {
	a.mu.Lock()
	entries := a.entries
	a.mu.Unlock()
	for _, e := range slices.Backward(entries) {
		if e.Bucket == bucket && bytes.Compare(e.Key, from) >= 0 && bytes.Compare(e.Key, limit) < 0 {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, byKey)
	return slices.CompactFunc(found, func(a, b state.ArchiveItem) bool { return byKey(a, b) == 0 })
}

// scan visits a bucket's entries in order, from one key up to but without another, until visit returns false.
// It sees those that are not on disk yet too.
func (a *Archive) scan(bucket string, from, limit []byte, visit func(key, payload []byte) bool) error {
	waiting := a.unflushedEntries(bucket, from, limit)
	return a.read(func(r *boltfile.Reader) (err error) {
		pass := func(key, value []byte) bool {
			payload, isSound := payloadOf(bucket, key, value)
			if !isSound {
				err = errChecksum(bucket, key)
			}
			return isSound && visit(key, payload)
		}
		passWaiting := func(before []byte) bool {
			for ; len(waiting) > 0 && bytes.Compare(waiting[0].Key, before) < 0; waiting = waiting[1:] {
				if !pass(waiting[0].Key, waiting[0].Value) {
					return false
				}
			}
			return true
		}
		for key, value := range r.Under(bucket, nil, from) {
			if bytes.Compare(key, limit) >= 0 {
				break
			}
			if !passWaiting(key) {
				return err
			}
			isReplaced := len(waiting) > 0 && bytes.Equal(waiting[0].Key, key)
			if !isReplaced && !pass(key, value) {
				return err
			}
		}
		passWaiting(limit)
		return err
	})
}
