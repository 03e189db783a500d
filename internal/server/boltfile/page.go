package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"sort"
)

// bbolt's file format, version 2. Numbers are in the machine's order. A page is a header with its id, kind, count
// and number of further pages, then that many elements, each of which says where its key and value lie.
const (
	headerSize       = 16
	elementSize      = 16
	bucketHeaderSize = 16
	metaSize         = 64
	metaMagic        = 0xED0CDAED

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	// firstPage follows the two meta pages.
	firstPage = 2
	// longFreelist, as a count, means that the real one comes first in the list.
	longFreelist = 0xFFFF
	// maxDepth is more than any sound tree has.
	maxDepth = 64
)

var order = binary.NativeEndian

// A DamageError says that a file is not as it was written.
type DamageError struct{ What string }

func (e *DamageError) Error() string { return "it is damaged: " + e.What }

func damaged(format string, args ...any) error { return &DamageError{fmt.Sprintf(format, args...)} }

// pages reads the file as one transaction left it.
type pages struct {
	file           io.ReaderAt
	size           uint64
	root, freelist uint64
	// end is the id after the last page, and generation counts the transactions so far.
	end, generation uint64
}

// readMeta takes the later of the two meta pages that is sound, as bbolt does.
func readMeta(file io.ReaderAt, fileSize int64) (pages, error) {
	const smallestPage, largestPage = 1 << 10, 1 << 16
	first, ok := metaAt(file, 0)
	for offset := uint64(smallestPage); offset <= largestPage; offset *= 2 {
		if second, sound := metaAt(file, offset); sound && second.size == offset && (!ok || second.generation > first.generation) {
			first, ok = second, true
		}
	}
	switch {
	case !ok:
		return first, damaged("it has no sound first page")
	case first.end*first.size > uint64(fileSize):
		return first, damaged("it is cut short, to %d of %d bytes", fileSize, first.end*first.size)
	}
	return first, nil
}

func metaAt(file io.ReaderAt, offset uint64) (pages, bool) {
	meta := make([]byte, metaSize)
	if _, err := file.ReadAt(meta, int64(offset+headerSize)); err != nil {
		return pages{}, false
	}
	sum := fnv.New64a()
	sum.Write(meta[:metaSize-8])
	if order.Uint32(meta) != metaMagic || order.Uint64(meta[metaSize-8:]) != sum.Sum64() {
		return pages{}, false
	}
	return pages{
		file: file, size: uint64(order.Uint32(meta[8:])), root: order.Uint64(meta[16:]), freelist: order.Uint64(meta[32:]),
		end: order.Uint64(meta[40:]), generation: order.Uint64(meta[48:]),
	}, true
}

// read returns a page with those that continue it.
func (p pages) read(id uint64) ([]byte, error) {
	if id < firstPage || id >= p.end {
		return nil, damaged("there is no page %d", id)
	}
	data := make([]byte, p.size)
	if _, err := p.file.ReadAt(data, int64(id*p.size)); err != nil {
		return nil, damaged("page %d: %v", id, err)
	}
	more := uint64(order.Uint32(data[12:]))
	// A value is smaller than this, and a page has few.
	const largest = 1 << 30
	if order.Uint64(data) != id || id+more >= p.end || more*p.size > largest {
		return nil, damaged("page %d has a wrong header", id)
	}
	if more > 0 {
		data = append(data, make([]byte, more*p.size)...)
		if _, err := p.file.ReadAt(data[p.size:], int64((id+1)*p.size)); err != nil {
			return nil, damaged("page %d: %v", id, err)
		}
	}
	return data, nil
}

// free returns the ids of the unused pages, and how many pages that list takes itself.
func (p pages) free() (ids []uint64, length uint64, err error) {
	data, err := p.read(p.freelist)
	if err != nil {
		return nil, 0, err
	}
	count, list := uint64(order.Uint16(data[10:])), data[headerSize:]
	if count == longFreelist {
		count, list = order.Uint64(list), list[8:]
	}
	if order.Uint16(data[8:]) != freelistPage || count > uint64(len(list)/8) {
		return nil, 0, damaged("page %d is not a list of free pages", p.freelist)
	}
	for i := range count {
		id := order.Uint64(list[8*i:])
		if id < firstPage || id >= p.end || i > 0 && id <= ids[i-1] {
			return nil, 0, damaged("the list of free pages has a wrong entry")
		}
		ids = append(ids, id)
	}
	return ids, uint64(len(data)) / p.size, nil
}

// A node is a branch or a leaf of a tree. A small bucket's only leaf lies in its parent, and has the id 0.
type node struct {
	id     uint64
	data   []byte
	isLeaf bool
	count  int
}

// parseNode checks the header. An element is checked as it is read.
func parseNode(id uint64, data []byte) (node, error) {
	if len(data) < headerSize {
		return node{}, damaged("a bucket is cut short")
	}
	kind := order.Uint16(data[8:])
	n := node{id: id, data: data, isLeaf: kind == leafPage, count: int(order.Uint16(data[10:]))}
	if !n.isLeaf && (kind != branchPage || id == 0 || n.count == 0) || headerSize+n.count*elementSize > len(data) {
		return node{}, damaged("page %d has a wrong header", id)
	}
	return n, nil
}

// An element is a key with its value, or in a branch with its child. Its key is nil if it lies outside its node.
type element struct {
	key, value []byte
	isBucket   bool
	child      uint64
}

func (n node) element(i int) (e element) {
	rest := n.data[headerSize+i*elementSize:]
	field := func(i int) uint64 { return uint64(order.Uint32(rest[4*i:])) }
	var start, keySize, valueSize uint64
	if n.isLeaf {
		e.isBucket, start, keySize, valueSize = field(0)&1 != 0, field(1), field(2), field(3)
	} else {
		start, keySize, e.child = field(0), field(1), order.Uint64(rest[8:])
	}
	if keySize > 0 && start+keySize+valueSize <= uint64(len(rest)) {
		e.key, e.value = rest[start:start+keySize], rest[start+keySize:start+keySize+valueSize]
	}
	return e
}

// check makes sure that the keys rise, from first and to below limit. Either may be nil.
func (n node) check(first, limit []byte) error {
	var last []byte
	for i := range n.count {
		key := n.element(i).key
		if bytes.Compare(key, last) <= 0 {
			return damaged("page %d has a wrong key", n.id)
		}
		last = key
	}
	if first != nil && (n.count == 0 || !bytes.Equal(first, n.element(0).key)) || limit != nil && bytes.Compare(last, limit) >= 0 {
		return damaged("page %d is out of place", n.id)
	}
	return nil
}

// search returns the first element whose key is at least key, or in a branch the child that would hold key.
func (n node) search(key []byte) int {
	if n.isLeaf {
		return sort.Search(n.count, func(i int) bool { return bytes.Compare(n.element(i).key, key) >= 0 })
	}
	return max(sort.Search(n.count, func(i int) bool { return bytes.Compare(n.element(i).key, key) > 0 })-1, 0)
}
