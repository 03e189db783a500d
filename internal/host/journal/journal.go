// Package journal is a host's record of the attempts that it has begun, and of the ends that await an Ack.
//
// A record is in the file when its call returns, so it survives any crash but the machine's. Ends are also
// synced, in batches. What a reboot may have cost is covered by [Journal.Complete].
package journal

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/statefile"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen record

const (
	formatVersion = 1
	formatLine    = "XCE job journal, format %d\n"
	maxRecord     = 33 << 20 // one may hold a whole Start
	syncDelay     = 100 * time.Millisecond
	// slack is how far the file may grow past twice its live records before it is written afresh.
	slack = 4 << 20
)

// record is one frame of the file. Exactly one field is set, except in the terminator.
type record struct {
	Header *header
	Begin  *agentproto.Attempt
	End    *agentproto.Finished
	Forget *agentproto.Attempt

	Register   *registered
	Advance    *Progress
	Unregister string
}

// terminator is an empty record, which ends the file until the next record takes its place. Without it, a file that
// was cut short between two records would pass for complete, and the attempts that it has lost could run again.
var terminator, _ = recordCodec.AppendFrame(nil, &record{})

type header struct {
	Instance string
	// CompleteIn names the boot in which the journal is known to lack nothing.
	CompleteIn string
	Holdings   Holdings
	// Path is where the journal was when it was last opened.
	Path string
	// Terminated is false if a release that writes no terminator wrote the file.
	Terminated bool
}

// Holdings are what a supervisor leaves on the machine if it crashes.
type Holdings struct {
	Tag     string
	Cgroups []string
	Spool   string
}

// Journal is an open journal. Goroutines may share it.
type Journal struct {
	// Damage says why Open could not read the file to its end, if it could not.
	Damage error

	disk       statefile.Disk
	path, boot string
	mu         sync.Mutex
	header     header
	// attempts holds nil for one that has not ended.
	attempts   map[agentproto.Attempt]*agentproto.Finished
	registered map[string]*registered
	closed     bool
	// file is nil after a failed write, until the whole has been written afresh.
	file        statefile.File
	size, limit int
	sync        *time.Timer
}

// Open reads the journal at path, or starts one. Boot names the machine's present boot.
func Open(path, boot string) (*Journal, error) { return OpenOn(nil, path, boot) }

// OpenOn is Open for a journal that is written through disk, unless that is nil.
func OpenOn(disk statefile.Disk, path, boot string) (*Journal, error) {
	j := &Journal{
		disk: statefile.OrReal(disk), path: path, boot: boot, header: header{Instance: rand.Text(), Path: path},
		attempts: map[agentproto.Attempt]*agentproto.Finished{}, registered: map[string]*registered{},
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	if err != nil {
		return nil, err
	}
	line, frames, _ := bytes.Cut(data, []byte("\n"))
	var version int
	if _, err := fmt.Fscanf(strings.NewReader(string(line)+"\n"), formatLine, &version); err != nil {
		return nil, fmt.Errorf("%s is not a job journal: remove it, and the jobs that ran here will end as lost", path)
	}
	if version > formatVersion {
		return nil, fmt.Errorf("%s has journal format %d, and this release reads %d: upgrade XCE", path, version, formatVersion)
	}
	endsInTerminator := false
	for r := bytes.NewReader(frames); r.Len() > 0 && j.Damage == nil; {
		offset := len(data) - r.Len()
		if rec, err := recordCodec.ReadFrame(r, maxRecord); err == nil {
			j.apply(rec)
			endsInTerminator = rec == record{}
		} else {
			j.Damage = fmt.Errorf("%s is damaged at offset %d: %w", path, offset, err)
		}
	}
	if j.Damage == nil && j.header.Terminated && !endsInTerminator {
		j.Damage = fmt.Errorf("%s is damaged: it is cut short at offset %d", path, len(data))
	}
	if j.Damage != nil {
		j.header.CompleteIn = ""
	}
	j.disownOriginal()
	return j, nil
}

// disownOriginal makes a copy of a journal leave alone the processes and files of the one that it was copied from.
func (j *Journal) disownOriginal() {
	original, errOriginal := os.Stat(j.header.Path)
	own, errOwn := os.Stat(j.path)
	if errOriginal == nil && errOwn == nil && !os.SameFile(original, own) {
		j.header.Holdings = Holdings{}
		clear(j.registered)
	}
	j.header.Path = j.path
}

func (j *Journal) apply(r record) {
	switch {
	case r.Header != nil:
		j.header = *r.Header
	case r.Begin != nil:
		j.attempts[*r.Begin] = nil
	case r.End != nil:
		j.attempts[r.End.Attempt] = r.End
	case r.Forget != nil:
		delete(j.attempts, *r.Forget)
	case r.Register != nil:
		j.registered[r.Register.Entry.Name] = r.Register
	case r.Advance != nil && j.registered[r.Advance.Name] != nil:
		j.registered[r.Advance.Name].Progress = *r.Advance
	case r.Unregister != "":
		delete(j.registered, r.Unregister)
	}
}

// Instance is a name that this journal keeps for life.
func (j *Journal) Instance() string { return j.readHeader().Instance }

// Holdings returns what SetHoldings last recorded.
func (j *Journal) Holdings() Holdings { return j.readHeader().Holdings }

// Complete reports whether an attempt that the journal lacks has surely not begun here.
// It is false for a journal that is new, damaged or from an earlier boot, until SetComplete.
func (j *Journal) Complete() bool { return j.boot != "" && j.readHeader().CompleteIn == j.boot }

func (j *Journal) readHeader() header {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.header
}

// Attempts lists every attempt that has not been forgotten.
func (j *Journal) Attempts() []agentproto.Attempt {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Keys(j.attempts))
}

// Find returns the end of an attempt, which is nil if it is known but has not ended.
func (j *Journal) Find(a agentproto.Attempt) (end *agentproto.Finished, known bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	end, known = j.attempts[a]
	return end, known
}

// SetHoldings records what to clean up after a crash.
func (j *Journal) SetHoldings(holdings Holdings) error {
	return j.amend(func(h *header) { h.Holdings = holdings })
}

// SetComplete records that every attempt that may have begun here is accounted for.
func (j *Journal) SetComplete() error { return j.amend(func(h *header) { h.CompleteIn = j.boot }) }

func (j *Journal) amend(change func(*header)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	h := j.header
	change(&h)
	return j.write(record{Header: &h})
}

// Begin records that an attempt is about to start. If it fails, the attempt must not.
func (j *Journal) Begin(a agentproto.Attempt) error { return j.add(record{Begin: &a}) }

// End records how an attempt ended. If it fails, the end is still kept in memory.
func (j *Journal) End(f agentproto.Finished) error { return j.add(record{End: &f}) }

// Forget drops an attempt whose end the controller has made durable.
func (j *Journal) Forget(a agentproto.Attempt) error { return j.add(record{Forget: &a}) }

func (j *Journal) add(r record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if r.End != nil && j.sync == nil {
		j.sync = time.AfterFunc(syncDelay, j.syncEnds)
	}
	return j.write(r)
}

func (j *Journal) write(r record) error {
	if j.closed {
		return fs.ErrClosed // another supervisor may have the file by now
	}
	j.apply(r)
	if j.file == nil || j.size > j.limit {
		return j.rewrite()
	}
	frame, err := recordCodec.AppendFrame(nil, &r)
	if err == nil {
		_, err = j.file.WriteAt(append(frame, terminator...), int64(j.size))
	}
	j.size += len(frame)
	if err != nil {
		j.closeFile()
	}
	return err
}

// rewrite replaces the file with the live records.
func (j *Journal) rewrite() error {
	j.closeFile()
	j.header.Terminated = true
	data, err := recordCodec.AppendFrame(fmt.Appendf(nil, formatLine, formatVersion), &record{Header: &j.header})
	if err != nil {
		return err
	}
	for _, r := range j.registered {
		if data, err = recordCodec.AppendFrame(data, &record{Register: r}); err != nil {
			return err
		}
	}
	for a, end := range j.attempts {
		r := record{End: end}
		if end == nil {
			r.Begin = &a
		}
		if data, err = recordCodec.AppendFrame(data, &r); err != nil {
			return err
		}
	}
	if err := j.disk.Ready(j.path); err != nil {
		return err
	}
	if err := statefile.Write(j.path, append(data, terminator...)); err != nil {
		return err
	}
	j.size, j.limit = len(data), 2*len(data)+slack
	j.file, err = j.disk.Open(j.path, os.O_WRONLY, 0)
	return err
}

func (j *Journal) closeFile() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

// syncEnds holds no lock while it waits for the disk.
func (j *Journal) syncEnds() {
	j.mu.Lock()
	file := j.file
	j.sync = nil
	j.mu.Unlock()
	if file == nil || file.Sync() == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == file {
		j.closeFile() // so that the next record writes all afresh, or reports why it cannot
	}
}

// Close leaves everything on the disk.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.sync != nil {
		j.sync.Stop()
	}
	j.closed = true
	defer j.closeFile()
	return j.rewrite()
}
