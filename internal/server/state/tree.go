package state

import (
	"iter"

	"github.com/tidwall/btree"
)

// A tree is an ordered set that is copied in constant time.
type tree[T any] struct{ *btree.BTreeG[T] }

func newTree[T any](less func(a, b T) bool) tree[T] {
	return tree[T]{btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

func (t tree[T]) copy() tree[T] { return tree[T]{t.Copy()} }

func (t tree[T]) all() iter.Seq[T] { return t.Scan }

func (t tree[T]) from(pivot T) iter.Seq[T] {
	return func(yield func(T) bool) { t.Ascend(pivot, yield) }
}

func (t tree[T]) get(key T) T {
	found, _ := t.Get(key)
	return found
}
