package state

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
)

// Hash names a Blob by its data.
type Hash [sha256.Size]byte

// The first byte of a blob says what it holds, so that no script can pass for a template.
const (
	textBlob     = "t"
	templateBlob = "s"
)

// A Blob is a script, an environment or a template: the part of a Spec that similar jobs have in common.
// Each is stored once, for as long as a job uses it.
type Blob struct {
	hash Hash
	data string
	// spec is the decoded form of a template.
	spec *Spec
}

// ParseBlob is the inverse of Data.
func ParseBlob(data string) (*Blob, error) {
	b := &Blob{hash: sha256.Sum256([]byte(data)), data: data}
	if encoded, ok := strings.CutPrefix(data, templateBlob); ok {
		spec, err := specCodec.Unmarshal([]byte(encoded))
		if err != nil {
			return nil, fmt.Errorf("a job's description: %w", err)
		}
		b.spec = &spec
	}
	return b, nil
}

// Data returns the blob as it is stored.
func (b *Blob) Data() string { return b.data }

// IsTemplate tells a template, without which a job cannot be read, from a script or an environment.
func (b *Blob) IsTemplate() bool { return b.spec != nil }

// Hash is zero for a nil blob.
func (b *Blob) Hash() Hash {
	if b == nil {
		return Hash{}
	}
	return b.hash
}

func (b *Blob) text() string {
	if b == nil {
		return ""
	}
	return strings.TrimPrefix(b.data, textBlob)
}

func splitAtNUL(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\x00")
}

// blobTable counts the live jobs that use each blob. Submitters read it while the log is applied.
type blobTable struct {
	mu     sync.Mutex
	byHash map[Hash]countedBlob
}

type countedBlob struct {
	blob *Blob
	jobs int
}

func (t *blobTable) find(h Hash) *Blob {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byHash[h].blob
}

func (t *blobTable) len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.byHash)
}

// count adds delta to the uses of each blob of j.
func (t *blobTable) count(j *job, delta int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range j.blobs() {
		if b == nil {
			continue
		}
		if jobs := t.byHash[b.hash].jobs + delta; jobs > 0 {
			t.byHash[b.hash] = countedBlob{b, jobs}
		} else {
			delete(t.byHash, b.hash)
		}
	}
}

// link returns the job of a record whose blobs are each in the table or among those supplied, or else nil.
func (s *State) link(r *jobRecord, supplied func(Hash) *Blob) *job {
	c, complete := r.link(func(h Hash) *Blob {
		if b := s.blobs.find(h); b != nil {
			return b
		}
		return supplied(h)
	})
	if !complete {
		return nil
	}
	return r.job(s.commons.share(c))
}
