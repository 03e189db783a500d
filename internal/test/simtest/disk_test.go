//go:build linux

package simtest

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/statefile"
)

// disk stands in front of real files, and knows how much of each would outlast a power cut.
type disk struct {
	fullUntil, stalledUntil time.Time
	// badSyncs is how many of the next syncs fail.
	badSyncs int
	inodes   []*inode
}

// An inode is a file that has been opened for writing. All such files grow at their ends.
type inode struct {
	// file stays open, since the name may change and the writer may die.
	file *os.File
	info fs.FileInfo
	// synced is the length that a power cut spares.
	size, synced int64
}

func (k *disk) isFull() bool { return time.Now().Before(k.fullUntil) }

// loseUnsynced cuts each file back, half of the time to somewhere within what was not synced.
func (k *disk) loseUnsynced(random *rand.Rand) {
	for _, node := range k.inodes {
		if node.synced < node.size {
			node.size = node.synced + random.Int64N(2)*random.Int64N(node.size-node.synced)
			node.synced = node.size
			_ = node.file.Truncate(node.size) // it is open for writing
		}
	}
}

func (k *disk) close() {
	for _, node := range k.inodes {
		node.file.Close()
	}
}

// diskView is a daemon's statefile.Disk.
type diskView struct{ d *daemon }

// Ready is where the log waits for its disk. Other writers hold locks here, and a goroutine that waits for a lock
// stops the bubble's clock. A full disk does not refuse the log yet, so that its own writes fail.
func (v diskView) Ready(path string) error {
	d := v.d
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	isLog := filepath.Base(path) == "log"
	if isLog {
		d.pause(max(time.Until(d.disk.stalledUntil), d.w.syncTime))
	}
	switch {
	case d.dead:
		return errDead
	case d.disk.isFull() && !isLog:
		return &fs.PathError{Op: "write", Path: path, Err: syscall.ENOSPC}
	}
	return nil
}

func (v diskView) Open(path string, flags int, mode fs.FileMode) (statefile.File, error) {
	d := v.d
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	if d.dead {
		return nil, errDead
	}
	if flags&os.O_CREATE != 0 && d.disk.isFull() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: syscall.ENOSPC}
	}
	opened, err := os.OpenFile(path, flags&^(os.O_APPEND|os.O_WRONLY)|os.O_RDWR, mode)
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	d.w.check(err)
	if i := slices.IndexFunc(d.disk.inodes, func(node *inode) bool { return os.SameFile(node.info, info) }); i >= 0 {
		node := d.disk.inodes[i]
		node.size, node.synced = info.Size(), min(node.synced, info.Size())
		return file{d, node}, opened.Close()
	}
	node := &inode{file: opened, info: info, size: info.Size(), synced: info.Size()}
	d.disk.inodes = append(d.disk.inodes, node)
	return file{d, node}, nil
}

// file is a daemon's way to an inode.
type file struct {
	d    *daemon
	node *inode
}

func (f file) ReadAt(p []byte, offset int64) (int, error) { return f.node.file.ReadAt(p, offset) }

func (f file) Close() error { return nil }

func (f file) Write(p []byte) (int, error) {
	f.d.w.mu.Lock()
	defer f.d.w.mu.Unlock()
	return f.write(p, f.node.size)
}

func (f file) WriteAt(p []byte, offset int64) (int, error) {
	f.d.w.mu.Lock()
	defer f.d.w.mu.Unlock()
	return f.write(p, offset)
}

func (f file) write(p []byte, offset int64) (int, error) {
	if !f.d.reach(beforeWrite) {
		return 0, errDead
	}
	var failure error
	if f.d.disk.isFull() {
		p, failure = p[:f.d.random.IntN(len(p)+1)/2], syscall.ENOSPC
	}
	n, err := f.node.file.WriteAt(p, offset)
	f.d.w.check(err)
	f.node.size, f.node.synced = max(f.node.size, offset+int64(n)), min(f.node.synced, offset)
	return n, failure
}

func (f file) Truncate(size int64) error {
	f.d.w.mu.Lock()
	defer f.d.w.mu.Unlock()
	if f.d.dead {
		return errDead
	}
	f.node.size, f.node.synced = size, min(f.node.synced, size)
	return f.node.file.Truncate(size)
}

func (f file) Sync() error {
	f.d.w.mu.Lock()
	defer f.d.w.mu.Unlock()
	if !f.d.reach(beforeSync) {
		return errDead
	}
	if f.d.disk.badSyncs > 0 {
		f.d.disk.badSyncs--
		return syscall.EIO
	}
	f.node.synced = f.node.size
	f.d.reach(afterSync)
	return nil
}
