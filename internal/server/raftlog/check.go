package raftlog

import (
	"bytes"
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

// checkedMeta checks and repairs the segments as the log loads its list of them.
type checkedMeta struct {
	metadb.BoltMetaDB
	logger *slog.Logger
	// wasClosed means that the log was closed in good order, so not even its last write can be torn.
	wasClosed bool
}

func (m *checkedMeta) Load(dir string) (list types.PersistentState, err error) {
	path := filepath.Join(dir, metadb.FileName)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s is damaged: %v", path, cause)
		}
	}()
	if list, err = m.BoltMetaDB.Load(dir); err != nil {
		return list, fmt.Errorf("%s: %w", path, err)
	}
	if len(list.Segments) == 0 {
		if files, _ := fs.Glob(os.DirFS(dir), "*.wal"); len(files) > 0 {
			return list, fmt.Errorf("%s, which lists the log's files, is missing or empty", path)
		}
	}
	for _, info := range list.Segments {
		found, err := m.check(filepath.Join(dir, segment.FileName(info)), info)
		if err != nil {
			return list, err
		}
		if info.SealTime.IsZero() && found.indexStart > 0 {
			return m.finishRotation(list, found)
		}
	}
	return list, nil
}

func (m *checkedMeta) check(path string, info types.SegmentInfo) (soundPart, error) {
	isLast := info.SealTime.IsZero()
	data, err := os.ReadFile(path)
	if isLast && errors.Is(err, fs.ErrNotExist) {
		// A crash came between listing it and making it.
		return soundPart{}, nil
	} else if err != nil {
		return soundPart{}, err
	}
	sound := scanSegment(data)
	switch {
	case !isLast && sound.indexStart == 0, sound.size < len(data) && (m.wasClosed || !isTorn(data, sound.size)):
		return sound, fmt.Errorf("%s is damaged at offset %d, in or after entry %d: checksum mismatch; restore a backup",
			path, sound.size, info.BaseIndex+sound.entries)
	case sound.size < len(data):
		m.logger.Warn("dropping the log's last write, which was cut short", "file", path, "offset", sound.size)
		return sound, os.Truncate(path, int64(sound.size))
	}
	return sound, nil
}

// finishRotation lists a successor for a last segment that is full. raft-wal would refuse to append for ever.
func (m *checkedMeta) finishRotation(list types.PersistentState, found soundPart) (types.PersistentState, error) {
	full := &list.Segments[len(list.Segments)-1]
	full.SealTime, full.IndexStart, full.MaxIndex = time.Now(), found.indexStart, full.BaseIndex+found.entries-1
	list.Segments = append(list.Segments, types.SegmentInfo{
		ID: list.NextSegmentID, BaseIndex: full.MaxIndex + 1, MinIndex: full.MaxIndex + 1,
		Codec: full.Codec, SizeLimit: full.SizeLimit, CreateTime: full.SealTime,
	})
	list.NextSegmentID++
	return list, m.CommitState(list)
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
