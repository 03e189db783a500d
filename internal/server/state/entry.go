package state

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -strict Request Spec chunk archivedJob Element

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// CheckVersion refuses a format version that is too new. The directory's layout, log entries, snapshots, backups
// and the archive share one, which is the cluster's feature level when they were written.
func CheckVersion(format int) error {
	if format > version.Supported {
		return fmt.Errorf("it has format version %d, and this release of XCE reads up to version %d", format, version.Supported)
	}
	return nil
}

// A Command is a change to the state. It must do the same on every controller, at any later time.
type Command interface{ apply(s *State) Result }

// Result is the answer to a command.
type Result struct {
	Job int64
	Err error
	// Steps has the outcome of each step of a batch.
	Steps []error
}

// ErrStale refuses a command that was prepared from a state that has since changed. It is prepared again.
var ErrStale = errors.New("the state changed meanwhile")

// A Request is a command that is applied at most once for its Key.
type Request struct {
	Key     Key
	Command Command
	// Audit is kept if the command succeeds. It needs version.Second.
	Audit *wire.AuditEntry
}

// An Entry is the unit of the log. It is written as checksummed frames: a header, then one for each request.
type Entry struct {
	// Term is the leader's when it gathered the requests. An entry that lands in another term is void.
	Term     uint64
	Time     int64
	Requests []Request
}

const entryHeaderSize = 1 + 8 + 8

// EncodeRequest returns a part of an entry.
func EncodeRequest(r Request) ([]byte, error) { return requestCodec.AppendFrame(nil, &r) }

// EncodeEntry joins requests that EncodeRequest made.
func EncodeEntry(level version.Level, term uint64, time int64, requests [][]byte) []byte {
	header := binary.LittleEndian.AppendUint64([]byte{byte(level)}, term)
	header = binary.LittleEndian.AppendUint64(header, uint64(time))
	framed, _ := wire.AppendFrame(nil, header) // only a huge payload fails
	return bytes.Join(append([][]byte{framed}, requests...), nil)
}

// DecodeEntry fails on anything that this release does not know.
func DecodeEntry(data []byte) (Entry, error) {
	r := bytes.NewReader(data)
	header, err := wire.ReadFrame(r, len(data))
	if err == nil && len(header) > 0 {
		err = CheckVersion(int(header[0]))
	}
	if err != nil {
		return Entry{}, err
	}
	if len(header) != entryHeaderSize {
		return Entry{}, errors.New("its header is malformed")
	}
	e := Entry{Term: binary.LittleEndian.Uint64(header[1:]), Time: int64(binary.LittleEndian.Uint64(header[9:]))}
	for r.Len() > 0 {
		req, err := readRequest(r)
		if err != nil {
			return Entry{}, err
		}
		if req.Command == nil {
			return Entry{}, errors.New("a request has no command")
		}
		if raise, ok := req.Command.(RaiseLevel); ok && raise.Level > version.Supported {
			return Entry{}, fmt.Errorf("it raises the feature level to %d, and this release of XCE supports %d", raise.Level, version.Supported)
		}
		e.Requests = append(e.Requests, req)
	}
	return e, nil
}
