//go:build linux

package supervisor

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

// child is a process that the supervisor forked. Its status and usage are set when exited closes.
type child struct {
	pid    int
	exited chan struct{}
	status syscall.WaitStatus
	usage  syscall.Rusage
	// stuck means that it has not died of SIGKILL, and is no longer waited for.
	stuck bool
}

// cpuTime includes the children that it had waited for.
func (c *child) cpuTime() time.Duration {
	return time.Duration(c.usage.Utime.Nano() + c.usage.Stime.Nano())
}

// reaper waits for all children, adopted orphans included, on one thread.
type reaper struct {
	mu      sync.Mutex
	waiting map[int]*child
	// A child may be reaped before its fork returns. Each fork in progress collects the unclaimed reaped meanwhile.
	forks  map[*[]child]bool
	forked chan struct{}
}

func newReaper() *reaper {
	r := &reaper{waiting: map[int]*child{}, forks: map[*[]child]bool{}, forked: make(chan struct{}, 1)}
	go r.reap()
	return r
}

func (r *reaper) start(fork func() (int, error)) (*child, error) {
	var unclaimed []child
	r.mu.Lock()
	r.forks[&unclaimed] = true
	r.mu.Unlock()
	pid, err := fork()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.forks, &unclaimed)
	if err != nil {
		return nil, err
	}
	for _, c := range unclaimed {
		if c.pid == pid {
			c.exited = make(chan struct{})
			close(c.exited)
			return &c, nil
		}
	}
	c := &child{pid: pid, exited: make(chan struct{})}
	r.waiting[pid] = c
	notify(r.forked)
	return c, nil
}

func (r *reaper) reap() {
	for {
		var c child
		var err error
		if c.pid, err = syscall.Wait4(-1, &c.status, 0, &c.usage); err == nil {
			r.deliver(c)
		} else if !errors.Is(err, syscall.EINTR) {
			<-r.forked
		}
	}
}

func (r *reaper) deliver(reaped child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.waiting[reaped.pid]; c != nil {
		delete(r.waiting, c.pid)
		c.status, c.usage = reaped.status, reaped.usage
		close(c.exited)
		return
	}
	for unclaimed := range r.forks {
		*unclaimed = append(*unclaimed, reaped)
	}
}

// giveUp takes a killed child for dead, unless it has been reaped.
func (r *reaper) giveUp(c *child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting[c.pid] == c {
		delete(r.waiting, c.pid)
		c.status, c.stuck = syscall.WaitStatus(syscall.SIGKILL), true
		close(c.exited)
	}
}
