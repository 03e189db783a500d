package boltfile

import (
	"bytes"
	"iter"
	"slices"
)

// maxCachedBytes bounds the pages that one Reader keeps.
const maxCachedBytes = 1 << 20

// A Reader sees the file at one moment. After it meets damage it finds nothing more, and its transaction fails.
// A bucket that has not been made yet reads as an empty one.
type Reader struct {
	pages
	err   error
	cache nodeCache
	// loaded, if set, hears of each node that is read from the file.
	loaded func(node) error
}

// A nodeCache holds nodes that have been checked, and counts their bytes.
type nodeCache struct {
	nodes map[place]node
	size  int
}

func (c *nodeCache) add(at place, n node) {
	if c.nodes == nil || c.size > maxCachedBytes {
		*c = nodeCache{nodes: map[place]node{}}
	}
	c.nodes[at] = n
	c.size += len(n.data)
}

// A place is a page as one element of its parent points to it. A page is checked afresh for each.
type place struct {
	id, parent uint64
	element    int
}

func (r *Reader) ok(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return r.err == nil
}

func (r *Reader) node(at place, first, limit []byte) (n node, ok bool) {
	if n, ok = r.cache.nodes[at]; ok || r.err != nil {
		return n, r.err == nil
	}
	data, err := r.read(at.id)
	if err == nil {
		n, err = parseNode(at.id, data)
	}
	if !r.ok(err) || !r.ok(n.check(first, limit)) || r.loaded != nil && !r.ok(r.loaded(n)) {
		return n, false
	}
	if r.loaded == nil {
		r.cache.add(at, n)
	}
	return n, true
}

// walk visits the leaves' elements below n, from the key from on, until visit returns false.
func (r *Reader) walk(n node, depth int, from, limit []byte, visit func(element) bool) bool {
	if depth > maxDepth {
		return r.ok(damaged("page %d leads back to itself", n.id))
	}
	for i := n.search(from); i < n.count; i++ {
		e := n.element(i)
		if n.isLeaf {
			if !visit(e) {
				return false
			}
			continue
		}
		childLimit := limit
		if i+1 < n.count {
			childLimit = n.element(i + 1).key
		}
		child, ok := r.node(place{e.child, n.id, i}, e.key, childLimit)
		if !ok || !r.walk(child, depth+1, from, childLimit, visit) {
			return false
		}
	}
	return true
}

// buckets visits the buckets from the name from on.
func (r *Reader) buckets(from []byte, visit func(element) bool) {
	if root, ok := r.node(place{id: r.root}, nil, nil); ok {
		r.walk(root, 0, from, nil, visit)
	}
}

// items visits a bucket's keys from the key from on, and reports whether it reached the end.
func (r *Reader) items(bucket element, from []byte, visit func(key, value []byte) bool) bool {
	root, ok := r.bucketRoot(bucket)
	return ok && r.walk(root, 0, from, nil, func(e element) bool {
		if e.isBucket {
			return r.ok(damaged("bucket %q has a wrong entry", bucket.key))
		}
		return visit(e.key, e.value)
	})
}

func (r *Reader) bucketRoot(bucket element) (node, bool) {
	if !bucket.isBucket || len(bucket.value) < bucketHeaderSize {
		return node{}, r.ok(damaged("%.40q is not a bucket", bucket.key))
	}
	if id := order.Uint64(bucket.value); id != 0 {
		return r.node(place{id: id}, nil, nil)
	}
	n, err := parseNode(0, bucket.value[bucketHeaderSize:])
	return n, r.ok(err) && r.ok(n.check(nil, nil))
}

// Under yields the keys that have a prefix, from the first whose rest is at least from.
func (r *Reader) Under(bucket string, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		r.buckets([]byte(bucket), func(b element) bool {
			if string(b.key) == bucket {
				r.items(b, slices.Concat(prefix, from), func(key, value []byte) bool {
					return bytes.HasPrefix(key, prefix) && yield(key, value)
				})
			}
			return false
		})
	}
}

// Get returns nil for a key that is missing, and never for an empty value.
func (r *Reader) Get(bucket string, key []byte) []byte {
	for found, value := range r.Under(bucket, nil, key) {
		if bytes.Equal(found, key) {
			return value
		}
		break
	}
	return nil
}
