// Package scratch lends buffers for bytes that are dropped at once, which spares the garbage collector.
package scratch

import "sync"

// maxKept keeps one huge message from staying in memory.
const maxKept = 128 << 10

// Buffer is empty when it is lent. Keep what was appended to Bytes there, so that its room is used again.
type Buffer struct{ Bytes []byte }

var pool = sync.Pool{New: func() any { return new(Buffer) }}

// Borrow returns a buffer that is the caller's until Return.
func Borrow() *Buffer { return pool.Get().(*Buffer) }

// Return ends the loan.
func (b *Buffer) Return() {
	if cap(b.Bytes) <= maxKept {
		b.Bytes = b.Bytes[:0]
		pool.Put(b)
	}
}
