package recording

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/scratch"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// frameTarget is how many bytes of records fill a frame.
	frameTarget = 1 << 20
	// unfinished marks a segment whose checkpoint is still being written. Readers pass over it.
	unfinished = ".tmp"
)

// segmentWriter writes one segment. After an error it can only be closed.
type segmentWriter struct {
	path       string
	file       io.WriteCloser
	zip        *zstd.Encoder
	compressed bytes.Buffer
	// last is the last round added, and stored the last that is in the file.
	last, stored Mark
	// size is that of the file. The other three count bytes of records, before compression.
	size, added, flushed, checkpointSize int64
	// replaced means that the checkpoint of the next segment has been asked for.
	replaced bool
}

// createSegment writes a segment as far as the end of its checkpoint.
func createSegment(path string, create func(string) (io.WriteCloser, error), h header, changes iter.Seq[sched.Change]) (*segmentWriter, error) {
	s := &segmentWriter{path: path, last: Mark{h.Round, h.Now}, stored: Mark{h.Round, h.Now}}
	var err error
	if s.zip, err = zstd.NewWriter(&s.compressed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowSize), zstd.WithEncoderCRC(false)); err != nil {
		return nil, err
	}
	if s.file, err = create(path + unfinished); err != nil {
		return nil, err
	}
	if err = s.writeHeader(h); err == nil {
		err = s.addCheckpoint(changes)
	}
	if err == nil {
		err = s.sync()
	}
	if err == nil {
		err = os.Rename(path+unfinished, path)
	}
	if err != nil {
		s.file.Close()
		os.Remove(path + unfinished)
		return nil, err
	}
	return s, nil
}

func (s *segmentWriter) writeHeader(h header) error {
	payload, err := headerCodec.Marshal(&h)
	if err != nil {
		return err
	}
	return s.writeFrame(binary.LittleEndian.AppendUint32([]byte(magic), formatVersion), payload)
}

func (s *segmentWriter) writeFrame(prefix, payload []byte) error {
	data, err := wire.AppendFrame(prefix, payload)
	if err != nil {
		return err
	}
	n, err := s.file.Write(data)
	s.size += int64(n)
	return err
}

func (s *segmentWriter) addCheckpoint(changes iter.Seq[sched.Change]) error {
	var rest record
	for change := range changes {
		rest.Changes = append(rest.Changes, change)
		if len(rest.Changes) == recordItems {
			if err := s.add(&record{Changes: take(&rest.Changes)}, true); err != nil {
				return err
			}
		}
	}
	if err := s.addLast(rest); err != nil {
		return err
	}
	s.checkpointSize = s.added
	return s.flush()
}

func (s *segmentWriter) addRound(in sched.Input, out sched.Outcome) error {
	last := record{
		Changes: in.Changes, Decisions: out.Decisions, Warnings: out.Warnings,
		Now: in.Now, Zone: in.Zone, Budget: in.Budget, Digest: out.Digest, Wake: out.Wake, Estimates: out.Estimates,
		Elastic: out.Elastic,
	}
	if err := s.addLast(last); err != nil {
		return err
	}
	s.last = Mark{s.last.Round + 1, in.Now}
	return nil
}

// addLast ends an entry with last, after records for as much of its lists as it cannot hold.
func (s *segmentWriter) addLast(last record) error {
	for {
		part := record{Changes: take(&last.Changes), Decisions: take(&last.Decisions), Warnings: take(&last.Warnings)}
		if len(last.Changes)+len(last.Decisions)+len(last.Warnings) == 0 {
			last.Changes, last.Decisions, last.Warnings = part.Changes, part.Decisions, part.Warnings
			return s.add(&last, false)
		}
		if err := s.add(&part, true); err != nil {
			return err
		}
	}
}

// take cuts a record's worth of items from the front of a list.
func take[T any](list *[]T) (front []T) {
	n := codec.Fitting(*list, recordItems, recordBytes)
	front, *list = (*list)[:n], (*list)[n:]
	return front
}

// add appends a record to the stream, after its length and a bit that says whether its entry has more.
func (s *segmentWriter) add(r *record, more bool) error {
	if s.added-s.flushed >= frameTarget {
		if err := s.flush(); err != nil {
			return err
		}
	}
	buffer := scratch.Borrow()
	defer buffer.Return()
	message, err := recordCodec.Append(buffer.Bytes, r)
	if err != nil {
		return err
	}
	buffer.Bytes = message
	prefix := uint64(len(message)) << 1
	if more {
		prefix |= 1
	}
	if _, err := s.zip.Write(binary.AppendUvarint(nil, prefix)); err != nil {
		return err
	}
	s.added += int64(len(message))
	_, err = s.zip.Write(message)
	return err
}

// flush writes the records added so far as one frame.
func (s *segmentWriter) flush() error {
	if s.flushed == s.added {
		return nil
	}
	if err := s.zip.Flush(); err != nil {
		return err
	}
	mark := binary.AppendVarint(binary.AppendVarint(nil, s.last.Round), s.last.Now-s.stored.Now)
	if err := s.writeFrame(nil, append(mark, s.compressed.Bytes()...)); err != nil {
		return err
	}
	s.compressed.Reset()
	s.flushed, s.stored = s.added, s.last
	return nil
}

func (s *segmentWriter) sync() error {
	if file, ok := s.file.(interface{ Sync() error }); ok {
		return file.Sync()
	}
	return nil
}

func (s *segmentWriter) close() error { return errors.Join(s.sync(), s.file.Close()) }

// full reports whether a new checkpoint would be worth its space.
func (s *segmentWriter) full(maxBytes int64) bool {
	const outweigh, enoughRounds, segmentsPerCap = 4, 32 << 20, 8
	rounds := s.added - s.checkpointSize
	return rounds >= outweigh*s.checkpointSize && (rounds >= enoughRounds || s.size >= maxBytes/segmentsPerCap)
}
