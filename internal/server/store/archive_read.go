package store

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/myxce/xce/sched"
)

const (
	maxCachedBytes = 8 << 20
	// idBatch is the number of ids that a listing of the whole archive reads in one transaction.
	idBatch = 1024
)

// archiveTx reads a bucket that has not been made yet as an empty one.
type archiveTx struct{ *bolt.Tx }

func (tx archiveTx) get(bucket string, key []byte) []byte {
	if b := tx.Bucket([]byte(bucket)); b != nil {
		return b.Get(key)
	}
	return nil
}

// under yields the keys that have a prefix, from the first whose rest is at least from.
func (tx archiveTx) under(bucket string, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if b := tx.Bucket([]byte(bucket)); b != nil {
			c := b.Cursor()
			for key, value := c.Seek(slices.Concat(prefix, from)); key != nil && bytes.HasPrefix(key, prefix) && yield(key, value); {
				key, value = c.Next()
			}
		}
	}
}

// job returns nil if the archive lacks the job. Its script and environment are nil if they have been freed,
// and complete is then false.
func (a *archive) job(id int64) (r *endedJob, complete bool, err error) {
	a.mu.Lock()
	r = a.jobs[id]
	a.mu.Unlock()
	if r != nil {
		return r, true, nil
	}
	err = a.read(func(tx archiveTx) error {
		sealed := tx.get(jobsBucket, numbers(id))
		if sealed == nil {
			return nil
		}
		record, err := unseal(&archivedJobCodec, sealed)
		if err != nil {
			return fmt.Errorf("job %d: %w", id, err)
		}
		r = &endedJob{outcome: record.Outcome, ended: record.Ended}
		if r.job, complete = record.Job.job(func(h hash) *blob { return a.blob(tx, h) }); r.job == nil {
			return fmt.Errorf("the description of job %d is damaged", id)
		}
		return nil
	})
	return r, complete, err
}

// blob returns nil for a blob that is missing or damaged.
func (a *archive) blob(tx archiveTx, h hash) *blob {
	a.mu.Lock()
	b := a.cache[h]
	a.mu.Unlock()
	if b != nil {
		return b
	}
	b, err := parseBlob(string(tx.get(blobsBucket, h[:])))
	if err != nil || b.hash != h {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cached += len(b.data); a.cached > maxCachedBytes {
		a.cache, a.cached = map[hash]*blob{}, len(b.data)
	}
	a.cache[h] = b
	return b
}

// element returns the end of an element that is known to have ended.
func (a *archive) element(j *job, index int) (*Element, error) {
	ref := sched.JobRef{ID: j.id, Index: index}
	a.mu.Lock()
	el := a.elements[ref]
	a.mu.Unlock()
	if el != nil {
		return el, nil
	}
	err := a.read(func(tx archiveTx) (err error) {
		switch sealed := tx.get(elementsBucket, numbers(j.id, int64(index))); {
		case sealed != nil:
			if el, err = unseal(&elementCodec, sealed); err != nil {
				return fmt.Errorf("job %s: %w", ref, err)
			}
		case j.extra.Killed != nil:
			el = new(*j.extra.Killed)
			el.ID, el.Index, el.Through = j.id, index, index
		default:
			return fmt.Errorf("the end of job %s is missing", ref)
		}
		return nil
	})
	return el, err
}

// unflushed lists the ids of the jobs that are not on disk yet and that match.
// Call it before reading the disk, so that a flush in between hides nothing.
func (a *archive) unflushed(match func(*endedJob) bool) []int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	var ids []int64
	for id, r := range a.jobs {
		if match(r) {
			ids = append(ids, id)
		}
	}
	return ids
}

// nextIDs returns, in order, the first ids from first on of jobs that may match q. It is empty at the end.
func (a *archive) nextIDs(first int64, q Query) ([]int64, error) {
	ids := a.unflushed(func(r *endedJob) bool { return q.User == "" || q.User == r.job.user() })
	last := int64(math.MaxInt64)
	err := a.read(func(tx archiveTx) error {
		if q.EndedSince.Unix() > 0 {
			ids = tx.appendEnded(ids, q.User, q.EndedSince)
			return nil
		}
		bucket, prefix := jobsBucket, []byte(nil)
		if q.User != "" {
			bucket, prefix = usersBucket, textKey(q.User)
		}
		limit := len(ids) + idBatch
		for key := range tx.under(bucket, prefix, numbers(first)) {
			if ids = append(ids, number(key)); len(ids) == limit {
				last = number(key)
				break
			}
		}
		return nil
	})
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id < first || id > last })
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// appendEnded adds the jobs of one user, or else of all, that ended in or after the minute of since.
func (tx archiveTx) appendEnded(ids []int64, user string, since time.Time) []int64 {
	users := []string{user}
	if user == "" {
		users = tx.users()
	}
	for _, user := range users {
		for key := range tx.under(endsBucket, textKey(user), numbers(since.Unix()/60)) {
			ids = append(ids, number(key))
		}
	}
	return ids
}

// users skips from each user's first key to the next one's.
func (tx archiveTx) users() (users []string) {
	if b := tx.Bucket([]byte(usersBucket)); b != nil {
		c := b.Cursor()
		for key, _ := c.First(); key != nil; key, _ = c.Seek([]byte(users[len(users)-1] + "\x01")) {
			user, _, _ := bytes.Cut(key, []byte{0})
			users = append(users, string(user))
		}
	}
	return users
}

// named lists a user's jobs that ended since a time and have a name, or with isPrefix a name that starts so.
func (a *archive) named(user, name string, isPrefix bool, since time.Time) ([]int64, error) {
	ids := a.unflushed(func(r *endedJob) bool { return r.job.user() == user && nameMatches(r.job.name, name, isPrefix) })
	prefix := []byte(user + "\x00" + name)
	if !isPrefix {
		prefix = append(prefix, 0)
	}
	err := a.read(func(tx archiveTx) error {
		for key, ended := range tx.under(namesBucket, prefix, nil) {
			if number(ended) >= since.UnixNano() {
				ids = append(ids, number(key))
			}
		}
		return nil
	})
	return ids, err
}

func nameMatches(name, wanted string, isPrefix bool) bool {
	return name != "" && (name == wanted || isPrefix && strings.HasPrefix(name, wanted))
}
