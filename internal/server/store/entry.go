package store

//go:generate go run github.com/myxce/xce/internal/tools/wiregen request Spec chunk archivedJob Element

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/myxce/xce/wire"
)

// formatVersion covers the directory's layout, log entries, snapshots, backups and the archive.
const formatVersion = 1

func checkVersion(version int) error {
	if version > formatVersion {
		return fmt.Errorf("it has format version %d, and this release of XCE reads up to version %d", version, formatVersion)
	}
	return nil
}

// A command is a change to the state. It must do the same on every controller, at any later time.
type command interface{ apply(s *state) result }

type result struct {
	job int64
	err error
}

// errStale refuses a command that was prepared from a state that has since changed. It is prepared again.
var errStale = errors.New("the state changed meanwhile")

type request struct {
	Key     requestKey
	Command command
}

// An entry is the unit of the log. It is written as checksummed frames: a header, then one for each request.
type entry struct {
	// term is the leader's when it gathered the requests. An entry that lands in another term is void.
	term     uint64
	time     int64
	requests []request
}

const entryHeaderSize = 1 + 8 + 8

func encodeRequest(r request) ([]byte, error) { return requestCodec.AppendFrame(nil, &r) }

// encodeEntry joins requests that encodeRequest made.
func encodeEntry(term uint64, time int64, requests [][]byte) []byte {
	header := binary.LittleEndian.AppendUint64([]byte{formatVersion}, term)
	header = binary.LittleEndian.AppendUint64(header, uint64(time))
	framed, _ := wire.AppendFrame(nil, header) // only a huge payload fails
	return bytes.Join(append([][]byte{framed}, requests...), nil)
}

func decodeEntry(data []byte) (entry, error) {
	r := bytes.NewReader(data)
	header, err := wire.ReadFrame(r, len(data))
	if err == nil && len(header) > 0 {
		err = checkVersion(int(header[0]))
	}
	if err != nil {
		return entry{}, err
	}
	if len(header) != entryHeaderSize {
		return entry{}, errors.New("its header is malformed")
	}
	e := entry{term: binary.LittleEndian.Uint64(header[1:]), time: int64(binary.LittleEndian.Uint64(header[9:]))}
	for r.Len() > 0 {
		payload, err := wire.ReadFrame(r, r.Len())
		if err != nil {
			return entry{}, err
		}
		req, err := requestCodec.Unmarshal(payload)
		if err != nil {
			return entry{}, err
		}
		if req.Command == nil {
			return entry{}, errors.New("a request has no command")
		}
		e.requests = append(e.requests, req)
	}
	return e, nil
}
