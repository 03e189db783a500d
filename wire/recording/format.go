package recording

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen header record

// A segment is the magic, the version, a frame with the header, and then frames that each hold the number and time of
// the last round so far and the next piece of one zstd stream. docs/recording.md has the details.
const (
	magic         = "XCE-REC\n"
	formatVersion = 1
	preambleSize  = len(magic) + 4
	extension     = ".xrec"

	windowSize    = 1 << 20
	maxHeaderSize = 64 << 10
	// recordItems and recordBytes bound each list of one record, which keeps it far below a message's limit.
	recordItems = 128
	recordBytes = 1 << 20
	// maxEntrySize bounds the records of one checkpoint or round, before compression.
	maxEntrySize int64 = 4 << 30
)

var (
	// ErrNotRecording is wrapped by errors about a file or folder of some other kind.
	ErrNotRecording = errors.New("not an XCE recording")
	// ErrNewerFormat is wrapped by errors about a segment from a later release.
	ErrNewerFormat = errors.New("newer recording format")
)

// DamageError reports bytes that are not as they were written.
type DamageError struct {
	Path string
	// Offset is where the damaged frame starts.
	Offset int64
	Err    error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s: damaged at offset %d: %v", e.Path, e.Offset, e.Err)
}

// Unwrap returns the cause.
func (e *DamageError) Unwrap() error { return e.Err }

// header describes a segment's checkpoint.
type header struct {
	// Round is the last round before the checkpoint.
	Round     int64
	Now       int64
	Zone      int
	Digest    uint64
	Continues bool
	// Lost counts the rounds up to Round that could not be written, and Cause says why.
	Lost  int64
	Cause string
}

// record is a part of a checkpoint or of a round. The last record of a round has its other fields.
type record struct {
	Changes   []sched.Change
	Decisions []sched.Decision
	Warnings  []string

	Now, Wake    int64
	Zone, Budget int
	Digest       uint64
	Estimates    []sched.PoolEstimate
	Elastic      []sched.ElasticHost
}

// frameReader reads the frames of one segment.
type frameReader struct {
	path   string
	file   *os.File
	in     *bufio.Reader
	header header
	// start is the offset of the frame last begun, and end that of the next.
	start, end int64
	// last is the last round in the frames so far, and piece the unread part of the latest.
	last  Mark
	piece []byte
	// err is why there are no more frames: io.EOF, errTorn, or a failure.
	err error
}

var errTorn = errors.New("the file ends in the middle of a frame")

func openFrames(path string) (*frameReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &frameReader{path: path, file: file, in: bufio.NewReader(file), end: int64(preambleSize)}
	if err := f.readHeader(); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

func (f *frameReader) readHeader() error {
	preamble := make([]byte, preambleSize)
	if _, err := io.ReadFull(f.in, preamble); err != nil && !isEnd(err) {
		return err
	} else if string(preamble[:len(magic)]) != magic {
		return fmt.Errorf("%s: %w", f.path, ErrNotRecording)
	}
	if version := binary.LittleEndian.Uint32(preamble[len(magic):]); version > formatVersion {
		return fmt.Errorf("%s: %w: it has version %d, and this release reads up to version %d",
			f.path, ErrNewerFormat, version, formatVersion)
	}
	payload, err := f.frame(maxHeaderSize)
	if isEnd(err) {
		return f.damage(errors.New("the file ends in its header"))
	} else if err != nil {
		return err
	}
	if f.header, err = headerCodec.Unmarshal(payload); err != nil {
		return f.damage(err)
	}
	f.last = (Mark{f.header.Round, f.header.Now})
	if f.header.Lost < 0 || f.header.Lost > f.header.Round {
		return f.damage(errors.New("impossible round numbers"))
	}
	return nil
}

func isEnd(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errTorn)
}

func (f *frameReader) damage(cause error) error {
	return &DamageError{Path: f.path, Offset: f.start, Err: cause}
}

func (f *frameReader) frame(limit int) ([]byte, error) {
	f.start = f.end
	payload, err := wire.ReadFrame(f.in, limit)
	switch {
	case err == nil:
		f.end += int64(wire.FrameHeaderSize + len(payload))
		return payload, nil
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, wire.ErrChecksum) && f.onlyZerosFollow():
		return nil, errTorn
	}
	return nil, f.damage(err)
}

// onlyZerosFollow recognises what a power cut leaves: a file that grew, without its last blocks.
func (f *frameReader) onlyZerosFollow() bool {
	for zeros := 0; ; zeros++ {
		if b, err := f.in.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF) && zeros > 0
		}
	}
}

// advance reads the next frame of the stream, and reports whether there was one.
func (f *frameReader) advance() bool {
	if f.err != nil {
		return false
	}
	var payload []byte
	if payload, f.err = f.frame(wire.MaxFrameSize); f.err != nil {
		return false
	}
	round, roundSize := binary.Varint(payload)
	elapsed, timeSize := binary.Varint(payload[max(roundSize, 0):])
	if roundSize <= 0 || timeSize <= 0 {
		f.err = f.damage(errors.New("a frame has no round number"))
		return false
	}
	f.last, f.piece = Mark{round, f.last.Now + elapsed}, payload[roundSize+timeSize:]
	return true
}

// Read returns the compressed stream.
func (f *frameReader) Read(p []byte) (int, error) {
	for len(f.piece) == 0 {
		if !f.advance() {
			return 0, f.err
		}
	}
	n := copy(p, f.piece)
	f.piece = f.piece[n:]
	return n, nil
}

// lastRound returns the last round in a segment's sound frames, without decompressing them.
func lastRound(path string) (Mark, error) {
	f, err := openFrames(path)
	if err != nil {
		return Mark{}, err
	}
	defer f.file.Close()
	for f.advance() {
	}
	return f.last, nil
}
