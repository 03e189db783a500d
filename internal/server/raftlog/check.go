package raftlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/raft-wal/metadb"
	"github.com/hashicorp/raft-wal/segment"
	"github.com/hashicorp/raft-wal/types"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/boltfile"
)

// raft-wal checks only the last batch of its last segment, and takes any frame that it cannot parse for the end
// of the log. Left to itself, it would drop acknowledged jobs after one flipped bit. So its files are checked
// here first. A segment is a header and then frames, and each batch ends in a frame with its CRC.
const (
	segmentHeaderSize = 32
	frameHeaderSize   = 8
	sectorSize        = 512
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Survey is what Check found.
type Survey struct {
	// Exists is false if the log has never been opened.
	Exists bool
	// First and Last are 0 if it has no entries.
	First, Last uint64

	// tail is the sound part of the last segment. Any more of its file was torn by a crash.
	tail   soundPart
	isTorn bool
}

// Advice ends a message about a part of the state that is damaged or missing.
const Advice = "restore a backup or, if this controller has peers, replace it"

// Check reads the whole of a log that is not open, and changes nothing.
func Check(dir string) (Survey, error) {
	end, wasClosed := readEnd(dir)
	found, err := survey(dir, wasClosed)
	if err == nil && found.Last < end {
		err = fmt.Errorf("the log in %s ends at entry %d, but had reached entry %d", dir, found.Last, end)
	}
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; %s", err, Advice)
	}
	return found, err
}

// survey takes a log that wasClosed in good order to have no torn write.
func survey(dir string, wasClosed bool) (found Survey, err error) {
	var list types.PersistentState
	if meta, err := openMeta(dir, boltfile.Inspect); err == nil {
		list = meta.list
		_ = meta.Close() // it was only read
	} else if !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	found.Exists = len(list.Segments) > 0
	if files, _ := fs.Glob(os.DirFS(dir), "*.wal"); len(files) > 0 && !found.Exists {
		return found, fmt.Errorf("%s, which lists the log's files, is missing or empty", filepath.Join(dir, metadb.FileName))
	}
	for _, info := range list.Segments {
		if err := found.add(filepath.Join(dir, segment.FileName(info)), info, wasClosed); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (s *Survey) add(path string, info types.SegmentInfo, wasClosed bool) error {
	isLast := info.SealTime.IsZero()
	data, err := os.ReadFile(path)
	// A crash may have come between listing the last one and making it.
	if err != nil && (!isLast || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	s.tail = scanSegment(data)
	s.isTorn = s.tail.size < len(data)
	next := info.BaseIndex + s.tail.entries
	if !isLast && s.tail.indexStart == 0 || isLast && s.isTorn && (wasClosed || !isTorn(data, s.tail.size)) {
		return fmt.Errorf("%s is damaged at offset %d, in or after entry %d: checksum mismatch", path, s.tail.size, next)
	}
	if !isLast {
		next = info.MaxIndex + 1
	}
	if next > info.MinIndex {
		s.First, s.Last = cmp.Or(s.First, info.MinIndex), next-1
	}
	return nil
}

// repair puts right what a crash has left of the last segment.
func (s Survey) repair(dir string, meta *metaStore, logger *slog.Logger) error {
	if !s.Exists {
		return nil
	}
	last := meta.list.Segments[len(meta.list.Segments)-1]
	if s.isTorn {
		path := filepath.Join(dir, segment.FileName(last))
		logger.Warn("dropping the log's last write, which was cut short", "file", path, "offset", s.tail.size)
		if err := os.Truncate(path, int64(s.tail.size)); err != nil {
			return err
		}
	}
	if last.SealTime.IsZero() && s.tail.indexStart > 0 {
		return finishRotation(meta, s.tail)
	}
	return nil
}

// finishRotation lists a successor for a last segment that is full. raft-wal would refuse to append for ever.
func finishRotation(meta *metaStore, found soundPart) error {
	list := &meta.list
	full := &list.Segments[len(list.Segments)-1]
	full.SealTime, full.IndexStart, full.MaxIndex = time.Now(), found.indexStart, full.BaseIndex+found.entries-1
	list.Segments = append(list.Segments, types.SegmentInfo{
		ID: list.NextSegmentID, BaseIndex: full.MaxIndex + 1, MinIndex: full.MaxIndex + 1,
		Codec: full.Codec, SizeLimit: full.SizeLimit, CreateTime: full.SealTime,
	})
	list.NextSegmentID++
	return meta.CommitState(*list)
}

// soundPart is the start of a segment, up to its first batch that does not match its CRC.
type soundPart struct {
	size    int
	entries uint64
	// indexStart is where the index that closes a full segment starts, or 0.
	indexStart uint64
}

func scanSegment(data []byte) soundPart {
	var sound, seen soundPart
	for at := segmentHeaderSize; at+frameHeaderSize <= len(data); {
		kind, value := frameAt(data, at)
		switch kind {
		case segment.FrameEntry:
			seen.entries++
		case segment.FrameIndex:
			seen.indexStart = uint64(at + frameHeaderSize)
		case segment.FrameCommit:
			if crc32.Checksum(data[sound.size:at], castagnoli) != value {
				return sound
			}
			seen.size, value = at+frameHeaderSize, 0
			sound = seen
		default:
			return sound
		}
		at = frameEnd(at, value)
	}
	return sound
}

// isTorn reports whether a crash explains the bad batch at start: it is the last, and its end or a sector of it
// never reached the disk.
func isTorn(data []byte, start int) bool {
	if holdsBatch(data[start:]) {
		return false
	}
	if len(data)-start < frameHeaderSize {
		return true
	}
	if kind, _ := frameAt(data, len(data)-frameHeaderSize); kind != segment.FrameCommit || !leadsToEnd(data, start) {
		return true
	}
	for at := start; at < len(data); at += sectorSize - at%sectorSize {
		if sector := data[at:min(at+sectorSize-at%sectorSize, len(data))]; len(bytes.Trim(sector, "\x00")) == 0 {
			return true
		}
	}
	return false
}

// leadsToEnd reports whether the frames of the batch at start run up to the last frame of data.
func leadsToEnd(data []byte, start int) bool {
	at, last := max(start, segmentHeaderSize), len(data)-frameHeaderSize
	for at < last {
		_, length := frameAt(data, at)
		at = frameEnd(at, length)
	}
	return at == last
}

// holdsBatch reports whether a whole batch lies in data, after the bad one that starts it.
func holdsBatch(data []byte) bool {
	for start := frameHeaderSize; start+frameHeaderSize <= len(data); start += frameHeaderSize {
		for at := start; at+frameHeaderSize <= len(data); {
			kind, value := frameAt(data, at)
			if kind == segment.FrameCommit && at > start && crc32.Checksum(data[start:at], castagnoli) == value {
				return true
			}
			if kind != segment.FrameEntry && kind != segment.FrameIndex || value == 0 {
				break
			}
			at = frameEnd(at, value)
		}
	}
	return false
}

// frameAt returns a frame's kind, and its length or CRC.
func frameAt(data []byte, at int) (kind uint8, value uint32) {
	if data[at+1]|data[at+2]|data[at+3] != 0 {
		return segment.FrameInvalid, 0
	}
	return data[at], binary.LittleEndian.Uint32(data[at+4:])
}

func frameEnd(at int, length uint32) int { return at + frameHeaderSize + (int(length)+7)&^7 }
