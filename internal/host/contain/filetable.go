//go:build linux

package contain

import (
	"fmt"
	"math"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// FileTable keeps the files of one job away from the processes of another.
//
// A child has a copy of every file of the thread that forked it, and closes those at its exec. Closing a file waits
// for its server, so one output on a dead mount would stop every later job. A thread that forks therefore has a
// table of its own, and borrows from the process's only what its child is to have.
//
// The zero FileTable is for a machine that does not allow this. Its threads share the process's table.
type FileTable struct {
	// process is a pidfd of this process. The descriptors below kept are in every table, and are never closed.
	process, kept int
}

// OpenFileTable takes the files that are open now, such as the Go runtime's, to stay open for good.
func OpenFileTable() (FileTable, error) {
	time.Sleep(time.Microsecond) // the first timer opens the runtime's poller
	process, err := unix.PidfdOpen(self, 0)
	if err != nil {
		return FileTable{}, os.NewSyscallError("pidfd_open", err)
	}
	t := FileTable{process, slices.Max(append(listNumbered("/proc/self/fd"), process)) + 1}
	// A job's file must not get a number in a gap.
	for fd := 0; err == nil && fd < t.kept-1; {
		fd, err = t.Borrow(process)
	}
	if err == nil {
		result := make(chan error)
		OnOwnThread(func() { result <- t.Isolate() })
		err = <-result
	}
	if err != nil {
		return FileTable{}, err
	}
	return t, nil
}

// Isolate gives the calling thread its own table. Call it under OnOwnThread.
func (t FileTable) Isolate() error {
	if t.kept == 0 {
		return nil
	}
	// With this flag the kernel does not copy what it is to close.
	return os.NewSyscallError("close_range", unix.CloseRange(uint(t.kept), math.MaxUint32, unix.CLOSE_RANGE_UNSHARE))
}

// Borrow returns the calling thread's descriptor for one of the process's.
func (t FileTable) Borrow(fd int) (int, error) {
	if t.kept == 0 {
		return fd, nil
	}
	own, err := unix.PidfdGetfd(t.process, fd, 0)
	if err != nil {
		return 0, fmt.Errorf("cannot pass a file to a thread: %w", err)
	}
	return own, nil
}

// Return gives up what Borrow returned. It may wait for the file's server.
func (t FileTable) Return(fd int) {
	if t.kept != 0 {
		syscall.Close(fd)
	}
}
