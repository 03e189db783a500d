package archive

import (
	"cmp"
	"context"
	"math"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
)

// Under the key caughtUpKey, progressBucket has the id up to which the ledger has the jobs that others wrote.
// That is math.MaxInt64 once it has them all.
const (
	progressBucket = "progress"
	caughtUpKey    = "ledger"
	catchUpBatch   = 10_000
)

// CatchUp gives the ledger the uses of the jobs that a release without one archived. It costs nothing once it has.
// Several may call it at once, and share the work.
func (a *Archive) CatchUp(ctx context.Context, view func() *state.View) error {
	for !a.isCaughtUp.Load() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := a.catchUpSome(view); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) catchUpSome(view func() *state.View) error {
	a.catchingUp.Lock()
	defer a.catchingUp.Unlock()
	if a.isCaughtUp.Load() {
		return nil
	}
	after, err := a.caughtUpTo()
	if err != nil || after == math.MaxInt64 {
		a.isCaughtUp.Store(err == nil)
		return err
	}
	added := 0
	next, err := view().PastUses(after, catchUpBatch, func(u *state.Use) error {
		a.AddUse(u)
		added++
		if added%catchUpBatch == 0 {
			return a.Flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	a.markCaughtUp(cmp.Or(next, math.MaxInt64))
	if next != 0 {
		return a.Flush()
	}
	a.isCaughtUp.Store(true)
	return nil
}

func (a *Archive) caughtUpTo() (id int64, err error) {
	if !a.file.IsSealed() {
		return 0, nil
	}
	err = a.read(func(r *boltfile.Reader) error {
		id = number(r.Get(progressBucket, []byte(caughtUpKey)))
		return nil
	})
	return id, err
}

// markCaughtUp waits for a flush as the uses do, so it never reaches the disk before them.
func (a *Archive) markCaughtUp(id int64) {
	a.addEntry(state.ArchiveItem{Bucket: progressBucket, Key: []byte(caughtUpKey), Value: numbers(id)})
}

// Imported says that the state which came with an Import is in place. The sender's ledger may have been behind.
func (a *Archive) Imported() error {
	a.catchingUp.Lock()
	defer a.catchingUp.Unlock()
	a.isCaughtUp.Store(false)
	a.markCaughtUp(0)
	a.mu.Lock()
	a.surveys.kept = nil
	a.mu.Unlock()
	return a.Flush()
}
