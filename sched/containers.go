package sched

import (
	"math/bits"
	"slices"

	"github.com/tidwall/btree"
)

func newTree[T any](before func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(before, btree.Options{NoLocks: true})
}

// heap keeps its least item first.
type heap[T interface{ before(T) bool }] []T

func (h *heap[T]) push(item T) {
	*h = append(*h, item)
	items := *h
	for i := len(items) - 1; i > 0 && items[i].before(items[(i-1)/2]); i = (i - 1) / 2 {
		items[i], items[(i-1)/2] = items[(i-1)/2], items[i]
	}
}

func (h *heap[T]) pop() {
	items := *h
	items[0] = items[len(items)-1]
	*h = items[:len(items)-1]
	h.fixFirst()
}

// fixFirst restores the order after the first item has changed.
func (h *heap[T]) fixFirst() {
	items := *h
	for i, child := 0, 1; child < len(items); i, child = child, 2*child+1 {
		if child+1 < len(items) && items[child+1].before(items[child]) {
			child++
		}
		if !items[child].before(items[i]) {
			return
		}
		items[i], items[child] = items[child], items[i]
	}
}

// removeAt closes the gap from the nearer end, so that taking from the front of a long line is cheap.
func removeAt[T any](items []T, i int) []T {
	const short = 32
	if len(items) < short || i > len(items)/2 {
		return slices.Delete(items, i, i+1)
	}
	copy(items[1:], items[:i])
	clear(items[:1])
	return items[1:]
}

// emptied returns a scratch slice for reuse, unless a burst has made it large.
func emptied[T any](items []T) []T {
	const large = 1 << 16
	if cap(items) > large {
		return nil
	}
	clear(items)
	return items[:0]
}

// bitset is a set of hosts.
type bitset []uint64

func (b bitset) has(i hostID) bool { return int(i>>6) < len(b) && b[i>>6]&(1<<(i&63)) != 0 }

// word returns the bits of 64 hosts.
func (b bitset) word(i int) uint64 {
	if i < len(b) {
		return b[i]
	}
	return 0
}

func (b *bitset) put(i hostID, on bool) {
	for len(*b) <= int(i/64) {
		*b = append(*b, 0)
	}
	if on {
		(*b)[i/64] |= 1 << (i % 64)
	} else {
		(*b)[i/64] &^= 1 << (i % 64)
	}
}

func (b bitset) overlaps(other bitset) bool {
	for i := range min(len(b), len(other)) {
		if b[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (b *bitset) addAll(other bitset) {
	for i, word := range other {
		if i == len(*b) {
			*b = append(*b, 0)
		}
		(*b)[i] |= word
	}
}

func (b bitset) keepOnly(other bitset) {
	shared := min(len(b), len(other))
	for i := range shared {
		b[i] &= other[i]
	}
	clear(b[shared:])
}

// all yields the hosts in order of id. The caller may take out the one that it is given.
func (b bitset) all(yield func(hostID) bool) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			if !yield(hostID(i*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
