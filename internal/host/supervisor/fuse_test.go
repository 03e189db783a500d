//go:build linux

package supervisor

import (
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// fileServer is a FUSE mount on which names that start with d are directories, and all others empty files.
// It takes each request that arrives once it hangs, and never answers, so not even SIGKILL ends the wait.
type fileServer struct {
	dir  string
	hung atomic.Bool
	// ignored counts the requests that it has not answered.
	ignored atomic.Int32
	// stop fails them all.
	stop func()
}

func newFileServer(t *testing.T) *fileServer {
	s := &fileServer{dir: t.TempDir()}
	device, err := syscall.Open("/dev/fuse", syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no FUSE: ", err)
	}
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device)
	if err := syscall.Mount("test", s.dir, "fuse", 0, options); err != nil {
		syscall.Close(device)
		t.Skip("cannot mount: ", err)
	}
	s.stop = sync.OnceFunc(func() { _ = syscall.Unmount(s.dir, syscall.MNT_FORCE|syscall.MNT_DETACH) })
	t.Cleanup(s.stop)
	go s.serve(device)
	return s
}

func (s *fileServer) serve(device int) {
	defer syscall.Close(device)
	const forget, interrupt, batchForget = 2, 36, 42
	order, request := binary.NativeEndian, make([]byte, 1<<17)
	for {
		if _, err := syscall.Read(device, request); err == syscall.EINTR {
			continue
		} else if err != nil {
			return
		}
		switch op := order.Uint32(request[4:]); {
		case op == forget || op == interrupt || op == batchForget:
		case s.hung.Load():
			s.ignored.Add(1)
		default:
			words, errno := answerFUSE(op, order.Uint32(request[16:]), request[40:])
			reply := order.AppendUint32(order.AppendUint32(nil, uint32(16+4*len(words))), uint32(-int32(errno)))
			reply, _ = binary.Append(append(reply, request[8:16]...), order, words)
			_, _ = syscall.Write(device, reply)
		}
	}
}

// answerFUSE returns a reply as little-endian words.
func answerFUSE(op, node uint32, body []byte) ([]uint32, syscall.Errno) {
	const lookup, getattr, setattr, open, read, write, release, flush, initialise, access = 1, 3, 4, 14, 15, 16, 18, 25, 26, 34
	const directory, file = 2, 3
	attributes := func(head []uint32, node uint32) []uint32 {
		mode := uint32(syscall.S_IFDIR | 0o777)
		if node == file {
			mode = syscall.S_IFREG | 0o777
		}
		return append(head, []uint32{0: node, 15: mode, 16: 1, 21: 0}...)
	}
	switch op {
	case initialise:
		return []uint32{0: 7, 1: 26, 5: 4096, 15: 0}, 0
	case lookup:
		node = file
		if body[0] == 'd' {
			node = directory
		}
		return attributes([]uint32{0: node, 9: 0}, node), 0
	case getattr, setattr:
		return attributes(make([]uint32, 4), node), 0
	case open:
		return make([]uint32, 4), 0
	case write:
		return []uint32{binary.NativeEndian.Uint32(body[16:]), 0}, 0
	case read, release, flush, access:
		return nil, 0
	}
	return nil, syscall.ENOSYS
}
