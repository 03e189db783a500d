package archive

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

const (
	// payloadLife is how long a script or an environment is kept after the last job that used it ended.
	payloadLife = 7 * 24 * time.Hour
	// pruneBatch is about the most keys that one transaction removes, so that a flush never waits long.
	pruneBatch = 10_000
)

// horizon returns the earliest end, in Unix nanoseconds, of a job that is still kept.
func (a *Archive) horizon(now time.Time) int64 {
	if a.Keep == nil {
		return 0
	}
	if keep := a.Keep(); keep > 0 {
		return now.Add(-keep).UnixNano()
	}
	return 0
}

// Prune removes the jobs and uses that are no longer kept at the time now, and the blobs that no job needs. It spares the
// elements of a job that is live again.
func (a *Archive) Prune(ctx context.Context, now time.Time, isLive func(id int64) bool) error {
	p := pruning{Archive: a, now: now, before: a.horizon(now), isLive: isLive}
	steps := []func(*boltfile.Reader) error{p.findPayloads}
	if p.before > 0 {
		// A template goes only after all its jobs, which cannot be read without it.
		steps = append(steps, p.findJobs, p.findNames, p.findTemplates, p.findUses, p.findCauses, p.findJobSets)
	}
	for _, find := range steps {
		for more := true; more; more = p.isFull() {
			if err := cmp.Or(ctx.Err(), a.Flush()); err != nil {
				return err
			}
			if err := p.remove(find); err != nil {
				return err
			}
		}
	}
	return nil
}

type pruning struct {
	*Archive
	now    time.Time
	before int64
	isLive func(id int64) bool
	// doomed are the keys of one batch, and templates those of its jobs.
	doomed    []state.ArchiveItem
	templates map[state.Hash]bool
	// lastUse is the latest end among the uses that have been doomed.
	lastUse int64
}

func (p *pruning) doom(bucket string, key []byte) {
	p.doomed = append(p.doomed, state.ArchiveItem{Bucket: bucket, Key: bytes.Clone(key)})
}

func (p *pruning) isFull() bool { return len(p.doomed) >= pruneBatch }

// remove deletes one batch of what find dooms.
func (p *pruning) remove(find func(*boltfile.Reader) error) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	p.doomed, p.templates = nil, map[state.Hash]bool{}
	if err := p.read(find); err != nil || len(p.doomed) == 0 {
		return err
	}
	return p.write(func(w *boltfile.Writer) error {
		for _, item := range p.doomed {
			w.Delete(item.Bucket, item.Key)
		}
		if gap := gapEntry(prunedGap, p.lastUse+1); p.lastUse > 0 && isNews(w.Reader, gap) {
			w.Put(gap.Bucket, gap.Key, gap.Value)
		}
		for hash := range p.templates {
			if w.Get(templatesBucket, hash[:]) == nil {
				w.Put(templatesBucket, hash[:], numbers(0))
			}
		}
		return nil
	})
}

func (p *pruning) findPayloads(r *boltfile.Reader) error {
	before := max(p.before, p.now.Add(-payloadLife).UnixNano())
	p.findBlobs(r, usedBucket, before)
	limit := numbers(max(before, 0))
	for key := range r.Under(patchesBucket, nil, nil) {
		if bytes.Compare(key, limit) >= 0 || p.isFull() {
			break
		}
		p.doom(patchesBucket, key)
	}
	return nil
}

func (p *pruning) findTemplates(r *boltfile.Reader) error {
	if number(r.Get(templatesBucket, []byte(everyTemplate))) < p.before {
		p.findBlobs(r, templatesBucket, p.before)
	}
	return nil
}

func (p *pruning) findBlobs(r *boltfile.Reader, uses string, before int64) {
	for hash, lastUse := range r.Under(uses, nil, nil) {
		if number(lastUse) < before {
			p.doom(uses, hash)
			p.doom(blobsBucket, hash)
		}
		if p.isFull() {
			return
		}
	}
}

// findNames also finds the names that jobs had before they were requeued and renamed.
func (p *pruning) findNames(r *boltfile.Reader) error {
	for key, ended := range r.Under(namesBucket, nil, nil) {
		if number(ended) < p.before {
			p.doom(namesBucket, key)
		}
		if p.isFull() {
			break
		}
	}
	return nil
}

func (p *pruning) findJobs(r *boltfile.Reader) error {
	for _, user := range users(r) {
		last := textKey(user, p.before/int64(time.Minute), math.MaxInt64)
		for key := range r.Under(endsBucket, textKey(user), nil) {
			if bytes.Compare(key, last) > 0 {
				break
			}
			if err := p.findJob(r, key); err != nil || p.isFull() {
				return err
			}
		}
	}
	return nil
}

// findJob dooms what is due of the job that a key of endsBucket names. A job that was requeued has several such keys.
func (p *pruning) findJob(r *boltfile.Reader, endKey []byte) error {
	id := number(endKey)
	job, err := p.stored(r, id)
	switch {
	case err != nil:
		return err
	case job == nil || !bytes.Equal(indexItems(job)[0].Key, endKey):
		p.doom(endsBucket, endKey)
		return nil
	case job.Ended >= p.before:
		return nil
	}
	if !p.isLive(id) && !p.hasEndedAgain(id) {
		for key := range r.Under(elementsBucket, numbers(id), nil) {
			p.doom(elementsBucket, key)
			if p.isFull() {
				return nil // the job stays, so that the next batch finds the rest
			}
		}
	}
	p.doom(jobsBucket, numbers(id))
	for _, item := range indexItems(job) {
		p.doom(item.Bucket, item.Key)
	}
	p.templates[job.Blobs()[0].Hash()] = true
	return nil
}

func (p *pruning) hasEndedAgain(id int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.jobs[id] != nil
}
