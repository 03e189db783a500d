package state

import (
	"cmp"
	"crypto/sha256"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// maxBaseBytes bounds the memory of an envBases, in which each variable takes about indexEntryBytes.
	maxBaseBytes    = 16 << 20
	indexEntryBytes = 32
	// maxTriedBases is how many are tried for one environment.
	maxTriedBases = 4
	// No better base is sought for a patch of smallPatch bytes.
	smallPatch = 96
	// Once the patches of a base, beyond what is small in each, add up to this many times its size, the next
	// environment becomes a base. That adds a quarter at worst, and a user who has moved on soon gets small patches again.
	maxPatching = 4
)

// An envBase is an environment that was stored whole.
type envBase struct {
	user string
	blob *Blob
	// patched counts bytes toward maxPatching.
	patched atomic.Int64
}

// envBases remembers each user's recent environments, to find one that is like a new one. It serves only to prepare
// commands, which name the base that was chosen. So it is no part of the replicated state, and may forget at any time.
type envBases struct {
	mu   sync.Mutex
	seed maphash.Seed
	// These have the newest base of each user, and that for each hash of a user and a variable.
	byUser     map[string]*envBase
	byVariable map[uint64]*envBase
	bytes      int
}

func newEnvBases() *envBases {
	return &envBases{seed: maphash.MakeSeed(), byUser: map[string]*envBase{}, byVariable: map[uint64]*envBase{}}
}

// split returns a base and a patch that make env. The base is env itself, or else an earlier one of the same user,
// so no job's record holds anything of another user's.
func (t *envBases) split(user string, env []string, mayPatch bool) (*Blob, envPatch) {
	limit := 0
	if mayPatch {
		limit = max(joinedSize(env)/2, smallPatch)
	}
	if base := t.newest(user); base != nil { // most submissions are like the one before
		if patch, isSmall := diffEnv(base.blob.text(), env, min(limit, smallPatch)); isSmall {
			return base.blob, patch
		}
	}
	var best *envBase
	var patch envPatch
	for _, base := range t.similar(user, env, make([]candidate, 0, 2*maxTriedBases)) {
		if p, isShorter := diffEnv(base.blob.text(), env, limit); isShorter {
			best, patch, limit = base.envBase, p, len(p)-1
		}
		if best != nil && len(patch) <= smallPatch {
			return best.blob, patch
		}
	}
	if best != nil && best.affords(patch) {
		return best.blob, patch
	}
	return t.add(user, env), ""
}

func (b *envBase) affords(patch envPatch) bool {
	if b.patched.Add(int64(len(patch)-smallPatch)) <= maxPatching*int64(len(b.blob.data)) {
		return true
	}
	b.patched.Store(0)
	return false
}

func joinedSize(env []string) int {
	size := len(env)
	for _, variable := range env {
		size += len(variable)
	}
	return size
}

func (t *envBases) newest(user string) *envBase {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byUser[user]
}

// A candidate is a base, with the bytes of the variables that led to it.
type candidate struct {
	*envBase
	bytes int
}

// similar appends the user's likeliest bases for env to found, best first.
func (t *envBases) similar(user string, env []string, found []candidate) []candidate {
	const maxCandidates = 64
	t.mu.Lock()
	defer t.mu.Unlock()
	salt := maphash.String(t.seed, user)
	if base := t.byUser[user]; base != nil {
		found = append(found, candidate{envBase: base}) // its variables may all differ a little
	}
	for _, variable := range env {
		base := t.byVariable[salt^maphash.String(t.seed, variable)]
		i := slices.IndexFunc(found, func(c candidate) bool { return c.envBase == base })
		if i >= 0 {
			found[i].bytes += len(variable)
		} else if base != nil && base.user == user && len(found) < maxCandidates {
			found = append(found, candidate{base, len(variable)})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.bytes, a.bytes) })
	return found[:min(len(found), maxTriedBases)]
}

func (t *envBases) add(user string, env []string) *Blob {
	data := textBlob + strings.Join(env, "\x00")
	base := &envBase{user: user, blob: &Blob{hash: sha256.Sum256([]byte(data)), data: data}}
	size := len(data) + indexEntryBytes*(len(env)+1)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bytes+size > maxBaseBytes {
		t.byUser, t.byVariable, t.bytes = map[string]*envBase{}, map[uint64]*envBase{}, 0
	}
	t.bytes += size
	salt := maphash.String(t.seed, user)
	t.byUser[user] = base
	for _, variable := range env {
		t.byVariable[salt^maphash.String(t.seed, variable)] = base
	}
	return base.blob
}
