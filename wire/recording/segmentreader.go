package recording

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/sched"
)

// segmentReader reads the entries of one segment: the checkpoint, and then rounds.
type segmentReader struct {
	frames  *frameReader
	unzip   *zstd.Decoder
	records *bufio.Reader
	message bytes.Buffer
	// round is the last round read.
	round int64
}

func openSegment(path string) (*segmentReader, error) {
	frames, err := openFrames(path)
	if err != nil {
		return nil, err
	}
	unzip, err := zstd.NewReader(frames, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowSize))
	if err != nil {
		frames.file.Close()
		return nil, err
	}
	return &segmentReader{frames: frames, unzip: unzip, records: bufio.NewReader(unzip), round: frames.header.Round}, nil
}

func (s *segmentReader) close() error {
	s.unzip.Close()
	return s.frames.file.Close()
}

func (s *segmentReader) checkpoint() (*Checkpoint, error) {
	all, err := s.entry()
	if errors.Is(err, io.EOF) {
		return nil, errTorn
	} else if err != nil {
		return nil, err
	}
	h := s.frames.header
	return &Checkpoint{
		Checkpoint: sched.Checkpoint{Now: h.Now, Zone: h.Zone, Digest: h.Digest, Changes: slices.Values(all.Changes)},
		Round:      h.Round, Continues: h.Continues,
	}, nil
}

func (s *segmentReader) nextRound() (*Round, error) {
	all, err := s.entry()
	if err != nil {
		return nil, err
	}
	s.round++
	return &Round{
		Number: s.round,
		Input:  sched.Input{Now: all.Now, Zone: all.Zone, Budget: all.Budget, Changes: all.Changes},
		Outcome: sched.Outcome{
			Decisions: all.Decisions, Digest: all.Digest, Wake: all.Wake, Warnings: all.Warnings, Estimates: all.Estimates, Elastic: all.Elastic,
		},
	}, nil
}

// skipThrough passes over the checkpoint and the rounds up to the one given, without decoding them.
func (s *segmentReader) skipThrough(round int64) error {
	ignore := func([]byte) error { return nil }
	if err := s.eachRecord(ignore); err != nil {
		return err
	}
	for ; s.round < round; s.round++ {
		if err := s.eachRecord(ignore); err != nil {
			return err
		}
	}
	return nil
}

// entry returns the records of the next entry, joined.
func (s *segmentReader) entry() (all record, err error) {
	err = s.eachRecord(func(message []byte) error {
		part, err := recordCodec.Unmarshal(message)
		if slices.Contains(part.Changes, nil) {
			return errors.New("a change is empty")
		}
		part.Changes = append(all.Changes, part.Changes...)
		part.Decisions = append(all.Decisions, part.Decisions...)
		part.Warnings = append(all.Warnings, part.Warnings...)
		all = part
		return err
	})
	return all, err
}

// eachRecord visits the records of the next entry. The error is io.EOF if there is none, and errTorn for a part of one.
func (s *segmentReader) eachRecord(visit func(message []byte) error) error {
	for total, more := int64(0), true; more; {
		prefix, err := binary.ReadUvarint(s.records)
		if err != nil {
			return s.explain(err, total > 0)
		}
		size := int64(prefix >> 1)
		total, more = total+size, prefix&1 != 0
		if size == 0 || size > codec.MaxSize || total > maxEntrySize {
			return s.frames.damage(errors.New("a record is empty or too large"))
		}
		s.message.Reset()
		if _, err := io.CopyN(&s.message, s.records, size); err != nil {
			return s.explain(err, true)
		}
		if err := visit(s.message.Bytes()); err != nil {
			return s.frames.damage(err)
		}
	}
	return nil
}

// explain turns an error of the decompressor into its cause. The stream has no end of its own: it stops with the frames.
func (s *segmentReader) explain(err error, withinEntry bool) error {
	switch cause := s.frames.err; {
	case cause == nil:
		return s.frames.damage(err)
	case withinEntry && errors.Is(cause, io.EOF):
		return errTorn
	default:
		return cause
	}
}
