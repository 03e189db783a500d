package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"io/fs"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

// salvageBatch is about the most bytes of records that wait for a flush.
const salvageBatch = 8 << 20

// Salvage adds what is sound in a damaged archive, which may be missing, and returns the number of its jobs.
// Only records that prove themselves by their checksums count, and the indices are made afresh from those.
func (a *Archive) Salvage(path string) (jobs int, err error) {
	s := salvaging{Archive: a}
	// A job cannot be read before its template, nor whole before its patch.
	for _, save := range []func(key, value []byte) error{s.savePart, s.saveRecord} {
		if err := boltfile.Scavenge(path, save); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		if err := s.flush(); err != nil {
			return 0, err
		}
	}
	if !isWhole(path) {
		a.addEntry(gapEntry(salvagedGap, time.Now().UnixNano()))
	}
	return s.jobCount, a.Flush()
}

// isWhole is true of an archive that is salvaged only to make it smaller.
func isWhole(path string) bool {
	old, err := Inspect(path)
	if err != nil {
		return false
	}
	defer old.Close()
	return <-old.Verify(context.Background()) == nil
}

type salvaging struct {
	*Archive
	blobs             []state.ArchiveItem
	waiting, jobCount int
}

// added accounts for a record that waits for a flush.
func (s *salvaging) added(value []byte) error {
	s.waiting += len(value)
	if s.waiting < salvageBatch {
		return nil
	}
	return s.flush()
}

func (s *salvaging) flush() error {
	s.writing.Lock()
	err := s.put(s.blobs)
	s.writing.Unlock()
	s.blobs, s.waiting = nil, 0
	return errors.Join(err, s.Flush())
}

// savePart saves an entry or a blob.
func (s *salvaging) savePart(key, value []byte) error {
	for _, bucket := range entryBuckets {
		if _, isSound := payloadOf(bucket, key, value); isSound && len(value) > crc32.Size {
			s.addEntry(state.ArchiveItem{Bucket: bucket, Key: bytes.Clone(key), Value: bytes.Clone(value)})
			return s.added(value)
		}
	}
	return s.saveBlob(key, value)
}

func (s *salvaging) saveBlob(key, value []byte) error {
	if len(key) != sha256.Size || sha256.Sum256(value) != [sha256.Size]byte(key) {
		return nil
	}
	b, err := state.ParseBlob(string(value))
	if err != nil {
		return nil //nolint:nilerr // it is left behind
	}
	// Its jobs say when it was last used. If none is saved, the next Prune frees it.
	key, uses := bytes.Clone(key), usesOf(b)
	s.blobs = append(s.blobs,
		state.ArchiveItem{Bucket: blobsBucket, Key: key, Value: []byte(b.Data())}, state.ArchiveItem{Bucket: uses, Key: key, Value: numbers(0)})
	return s.added(value)
}

// saveRecord keeps the later of two records with one key, since a page that was freed may hold an earlier attempt.
func (s *salvaging) saveRecord(key, value []byte) error {
	switch len(key) {
	case len(numbers(0)):
		return s.saveJob(number(key), value)
	case len(numbers(0, 0)):
		return s.saveElement(key, value)
	}
	return nil
}

func (s *salvaging) saveJob(id int64, value []byte) error {
	var job *state.EndedJob
	err := s.read(func(r *boltfile.Reader) error {
		job, _ = s.unseal(r, value) // nil if it is damaged
		return nil
	})
	if err != nil || job == nil || job.ID() != id {
		return err
	}
	kept, err := s.Job(id)
	if err != nil || kept != nil && kept.Ended >= job.Ended {
		return err
	}
	if kept == nil {
		s.jobCount++
	}
	s.AddJob(job)
	return s.added(value)
}

func (s *salvaging) saveElement(key, value []byte) error {
	el, err := state.UnsealElement(value)
	if err != nil || !bytes.Equal(key, numbers(el.ID, int64(el.Index))) {
		return nil //nolint:nilerr // it is left behind
	}
	kept, err := s.Element(el.Ref())
	if err != nil || kept != nil && kept.Ended >= el.Ended {
		return err
	}
	s.AddElement(el)
	return s.added(value)
}
