package state

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A snapshot is a run of checksummed frames: snapshotMagic with the format version, then chunks up to one
// marked End. In a backup, and in a snapshot sent to a peer, the archive follows, likewise up to an End.
const snapshotMagic = "XCE state"

// A chunk is closed at roughly these sizes. One of the state fits a scratch buffer, and one of the archive is worth a
// transaction.
const (
	stateChunkBytes   = 96 << 10
	archiveChunkBytes = 1 << 20
)

// A chunk is part of the state. A job comes after its blobs, and a record after its job.
type chunk struct {
	Head        *head
	Blobs       []string
	Jobs        []jobRecord
	Elements    []Element
	Hosts       []Host
	Credentials []credential
	Usage       []sched.Usage
	Outcomes    []outcome
	Receipts    []receipt
	Archive     []ArchiveItem
	End         bool
	Sets        []keptSet
}

// chunkWriter keeps its first error, and writes nothing after it.
type chunkWriter struct {
	chunk
	w           io.Writer
	size, limit int
	err         error
}

// add appends an item to one of the lists of w's chunk, and closes the chunk if it is full.
func add[T any](w *chunkWriter, list *[]T, item T) {
	*list = append(*list, item)
	w.size += codec.Size(&(*list)[len(*list)-1])
	if w.size >= w.limit {
		w.flush()
	}
}

func (w *chunkWriter) flush() {
	if w.err == nil {
		w.err = chunkCodec.WriteFrame(w.w, &w.chunk)
	}
	w.chunk, w.size = chunk{Jobs: w.Jobs[:0], Elements: w.Elements[:0], Receipts: w.Receipts[:0]}, 0
}

func (w *chunkWriter) end() error {
	w.End = true
	w.flush()
	return w.err
}

// An ArchiveItem is one key of an archive, as it travels.
type ArchiveItem struct {
	Bucket     string
	Key, Value []byte
}

// WriteArchive writes items, which may be overwritten once the sequence has moved on.
func WriteArchive(out io.Writer, items iter.Seq[ArchiveItem]) error {
	w := &chunkWriter{w: out, limit: archiveChunkBytes}
	for item := range items {
		add(w, &w.Archive, ArchiveItem{item.Bucket, bytes.Clone(item.Key), bytes.Clone(item.Value)})
		if w.err != nil {
			break
		}
	}
	return w.end()
}

// ReadArchive passes on, in batches, the items that WriteArchive wrote.
func ReadArchive(r io.Reader, use func([]ArchiveItem) error) error {
	return readChunks(r, func(c *chunk) error { return use(c.Archive) })
}

// WriteSnapshot writes the state, without the archive.
func (v *View) WriteSnapshot(out io.Writer) error {
	w := &chunkWriter{w: out, limit: stateChunkBytes, err: wire.WriteFrame(out, append([]byte(snapshotMagic), byte(v.FeatureLevel())))}
	w.Head = &v.head
	w.flush()
	v.writeJobs(w)
	for el := range v.elements.all() {
		add(w, &w.Elements, *el)
	}
	for h := range v.hosts.all() {
		add(w, &w.Hosts, *h)
	}
	for c := range v.credentials.all() {
		add(w, &w.Credentials, c)
	}
	for u := range v.usage.all() {
		add(w, &w.Usage, u)
	}
	for o := range v.outcomes.all() {
		add(w, &w.Outcomes, o)
	}
	for kept := range v.sets.all() {
		add(w, &w.Sets, kept)
	}
	for _, r := range v.receipts {
		add(w, &w.Receipts, r)
	}
	return w.end()
}

func (v *View) writeJobs(w *chunkWriter) {
	written := map[*Blob]bool{nil: true}
	for j := range v.jobs.all() {
		// A blob must share a chunk with the first job that uses it.
		for _, b := range j.blobs() {
			if !written[b] {
				written[b] = true
				w.Blobs = append(w.Blobs, b.data)
				w.size += len(b.data)
			}
		}
		add(w, &w.Jobs, j.record())
	}
}

var errCutShort = errors.New("it is cut short")

// SkipIDs leaves the next n job ids unused.
func (s *State) SkipIDs(n int64) { s.LastID += n }

// Read loads the state from the start of a snapshot.
func Read(r *bufio.Reader, archive Archive) (*State, error) {
	header, err := wire.ReadFrame(r, len(snapshotMagic)+1)
	version, isSnapshot := bytes.CutPrefix(header, []byte(snapshotMagic))
	if err != nil || !isSnapshot || len(version) != 1 {
		return nil, errors.New("it is not a snapshot or backup of XCE")
	}
	if err := CheckVersion(int(version[0])); err != nil {
		return nil, err
	}
	s := New(archive)
	return s, readChunks(r, s.load)
}

// readChunks reads up to and including a chunk marked End. It decodes each while the one before is used.
func readChunks(r io.Reader, use func(*chunk) error) error {
	used := make(chan error, 1)
	used <- nil
	for {
		c, err := chunkCodec.ReadFrame(r, wire.MaxFrameSize)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutShort
		}
		if err = cmp.Or(<-used, err); err != nil {
			return err
		}
		if c.End {
			return use(&c)
		}
		go func() { used <- use(&c) }()
	}
}

func (s *State) load(c *chunk) error {
	if c.Head != nil {
		s.head = *c.Head
	}
	if err := s.loadJobs(c); err != nil {
		return err
	}
	for _, el := range c.Elements {
		j := s.job(el.ID)
		if j == nil {
			return fmt.Errorf("job %d is missing", el.ID)
		}
		s.putElement(j, &el)
	}
	for _, h := range c.Hosts {
		s.hosts.Set(&h)
	}
	for _, kept := range c.Credentials {
		s.credentials.Set(kept)
	}
	for _, u := range c.Usage {
		s.usage.Set(u)
	}
	for _, o := range c.Outcomes {
		s.outcomes.Set(o)
	}
	for _, kept := range c.Sets {
		s.putSet(kept)
	}
	for _, r := range c.Receipts {
		s.addReceipt(r)
	}
	return nil
}

func (s *State) loadJobs(c *chunk) error {
	fresh := map[Hash]*Blob{}
	for _, data := range c.Blobs {
		b, err := ParseBlob(data)
		if err != nil {
			return err
		}
		fresh[b.hash] = b
	}
	for i := range c.Jobs {
		j := s.link(&c.Jobs[i], func(h Hash) *Blob { return fresh[h] })
		if j == nil {
			return fmt.Errorf("part of job %d is missing", c.Jobs[i].ID)
		}
		s.putJob(nil, j)
	}
	return nil
}
