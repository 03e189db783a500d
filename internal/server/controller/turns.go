package controller

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// While jobs arrive, a scan's turn is followed by a rest this many times as long. That allows for the
	// encoding and decoding of its reply, which cost more than the scan.
	restFactor = 8
	maxRest    = 100 * time.Millisecond
	// briefScan is too short to need a rest.
	briefScan = 200 * time.Microsecond
	// quietAfter is how long after a submission scans go back to full speed.
	quietAfter = 50 * time.Millisecond
)

// turns keeps any number of pollers and big listings from taking the processors that submission needs.
type turns struct {
	taken chan struct{}
	// lastSubmission is in Unix nanoseconds.
	lastSubmission atomic.Int64
}

func newTurns() *turns { return &turns{taken: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4))} }

func (t *turns) noteSubmission() { t.lastSubmission.Store(time.Now().UnixNano()) }

// takeTurn waits until a scan may begin. Call done when it is over.
func (t *turns) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	return func() {
		took := time.Since(began)
		if took < briefScan || time.Since(time.Unix(0, t.lastSubmission.Load())) > quietAfter {
			<-t.taken
			return
		}
		time.AfterFunc(min(restFactor*took, maxRest), func() { <-t.taken })
	}, nil
}
