package apiserver

import (
	"context"
	"sync"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// snapshot is the state of everything but single jobs.
type snapshot struct {
	cluster   wire.Cluster
	hosts     []wire.Host
	queues    []sched.QueueStatus
	resources []wire.Resource
	elastic   []sched.ElasticStatus
}

// A cache reuses a value for reuseFactor times as long as it took to get.
type cache[T any] struct {
	mu            sync.Mutex
	latest        T
	made, expires time.Time
}

func (c *cache[T]) get(fetch func() (T, error)) (value T, made time.Time, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.latest, c.made, nil
	}
	made = time.Now()
	value, err = fetch()
	if err == nil {
		c.latest, c.made, c.expires = value, made, time.Now().Add(min(reuseFactor*time.Since(made), longestReuse))
	}
	return value, made, err
}

func gather(ctx context.Context, source Source) (s snapshot, err error) {
	if s.cluster, err = source.Cluster(ctx); err != nil {
		return s, err
	}
	if s.hosts, err = source.Hosts(ctx); err != nil {
		return s, err
	}
	if s.queues, err = source.Queues(ctx); err != nil {
		return s, err
	}
	if len(s.cluster.Config.Elastic) > 0 {
		if s.elastic, err = source.Elastic(ctx); err != nil {
			return s, err
		}
	}
	s.resources, err = source.Resources(ctx)
	return s, err
}

func (a *api) currentSnapshot(ctx context.Context) (s snapshot, made time.Time, err error) {
	return a.snapshot.get(func() (snapshot, error) { return gather(ctx, a.source) })
}

// snapshotFor dates an answer by the snapshot that it is made from.
func (a *api) snapshotFor(ctx context.Context, out *answer) (s snapshot, err error) {
	s, out.made, err = a.currentSnapshot(ctx)
	return s, err
}
