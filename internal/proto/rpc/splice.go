package rpc

import (
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/myxce/xce/wire"
)

// leaveWait is how long a Leave has to reach its host. To close sooner would reset the connection, and could lose it.
const leaveWait = 5 * time.Second

// Splice copies bytes both ways until either connection ends, and closes both.
func Splice(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // each end learns of a failure from the close
		to.Close()
		from.Close() // the other copy may be stuck in a write to it
	}
	var other sync.WaitGroup
	other.Go(func() { pass(a, b) })
	pass(b, a)
	other.Wait()
}

// SpliceUser is Splice for a user on this machine who has said hello, and whose request comes next.
func SpliceUser(user, upstream net.Conn, hello Hello) {
	if !hello.Resumes {
		Splice(user, upstream)
		return
	}
	spliceResumable(user, upstream, func() error { return passFrame(upstream, user, MaxRequest) })
}

// SpliceChunks is SpliceUser for a stream that resumes, once its request has been read.
func SpliceChunks(user, upstream net.Conn) {
	spliceResumable(user, upstream, func() error { return nil })
}

// RelayUser is SpliceUser for a user whose hello has yet to be read. It passes that on as it came.
func RelayUser(user, upstream net.Conn) {
	hello, err := helloCodec.ReadFrame(io.TeeReader(user, upstream), maxHello)
	if err != nil {
		user.Close()
		upstream.Close()
		return
	}
	SpliceUser(user, upstream, hello)
}

// spliceResumable passes whole frames only, so that it can follow them with a Leave when the user hangs up.
// No program further along can tell that from the death of this one.
func spliceResumable(user, upstream net.Conn, passRequest func() error) {
	var downstream sync.WaitGroup
	defer downstream.Wait()
	downstream.Go(func() {
		_, _ = io.Copy(lossy{user}, upstream) // each end learns of a failure from the close
		// In this order, the user's own close can bring about no Leave.
		upstream.Close()
		user.Close()
	})
	if passRequest() != nil {
		upstream.Close()
		return
	}
	err := passFrame(upstream, user, maxChunk)
	for err == nil {
		err = passFrame(upstream, user, maxChunk)
	}
	if !hungUp(err) {
		upstream.Close()
		return
	}
	sendLeave(upstream)
}

// PassLeave stands for SpliceChunks if the user has hung up already.
func PassLeave(upstream net.Conn) {
	defer upstream.Close()
	var drain sync.WaitGroup
	drain.Go(func() { _, _ = io.Copy(io.Discard, upstream) }) // the host's close ends it
	sendLeave(upstream)
	drain.Wait()
}

// sendLeave fails only if the connection has ended, and the host then waits out the stream's patience.
func sendLeave(upstream net.Conn) {
	_ = upstream.SetDeadline(time.Now().Add(leaveWait))
	_ = chunkCodec.WriteFrame(upstream, &Chunk{Kind: Leave})
}

// hungUp reports whether a read has failed because the other end has closed.
func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// passFrame fails only if it cannot read. A failure to write closes to.
func passFrame(to net.Conn, from io.Reader, limit int) error {
	payload, err := wire.ReadFrame(from, limit)
	if err != nil {
		return err
	}
	frame, err := wire.AppendFrame(nil, payload)
	if err != nil {
		return err
	}
	if _, err := to.Write(frame); err != nil {
		to.Close()
	}
	return nil
}

// lossy drops what its writer does not take.
type lossy struct{ w io.Writer }

func (l lossy) Write(p []byte) (int, error) {
	_, _ = l.w.Write(p) // the user has gone, which the reader of that connection sees
	return len(p), nil
}
