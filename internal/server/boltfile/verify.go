package boltfile

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
)

// The seal is the one key of its own bucket.
const (
	sealBucket = "seal"
	sealKey    = "seal"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Mark names a file and a moment in its life.
type Mark struct {
	ID uint64
	// Generation rises with each write.
	Generation uint64
}

// Covers reports whether m is the same file as earlier, and no older. Any file covers the zero Mark.
func (m Mark) Covers(earlier Mark) bool {
	return earlier == Mark{} || m.ID == earlier.ID && m.Generation >= earlier.Generation
}

// A seal vouches for all the items as of its Generation. A release that knows no seals leaves it behind.
type seal struct {
	Mark
	// Sum adds up the checksum of each item.
	Sum uint64
}

func newID() uint64 { return rand.Uint64() | 1 }

func (s seal) bytes() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, s) // every field has a fixed size
	return binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// seal is zero if there is none.
func (r *Reader) seal() (s seal) {
	if data := r.Get(sealBucket, []byte(sealKey)); data != nil {
		if _, err := binary.Decode(data, binary.BigEndian, &s); err != nil || string(data) != string(s.bytes()) {
			r.ok(damaged("its seal is broken"))
		}
	}
	return s
}

func checksum(bucket string, key, value []byte) uint64 {
	sum := crc32.Update(uint32(len(key)), castagnoli, []byte(bucket))
	sum = crc32.Update(sum, castagnoli, key)
	return uint64(crc32.Update(sum, castagnoli, value)) + 1
}

// An Item is a key with its value.
type Item struct {
	Bucket     string
	Key, Value []byte
}

// All yields every item. If it gets to the end, it has checked the whole file: each page is in use once or free,
// and the items are those that were sealed.
func (r *Reader) All(yield func(Item) bool) { r.scan(yield) }

// scan is All, and returns the sum for a seal.
func (r *Reader) scan(yield func(Item) bool) (sum uint64) {
	sealed := r.seal()
	used := census{seen: make([]bool, r.end)}
	r.cache = nodeCache{}
	r.loaded = func(n node) error { return used.add(n.id, uint64(len(n.data))/r.size) }
	defer func() { r.loaded = nil }()
	whole := true
	r.buckets(nil, func(b element) bool {
		name := string(b.key)
		whole = r.items(b, nil, func(key, value []byte) bool {
			if name == sealBucket && string(key) == sealKey {
				return true
			}
			if sealed.ID == 0 && (name == sealBucket || string(key) == sealKey) {
				return r.ok(damaged("its seal is misplaced"))
			}
			sum += checksum(name, key, value)
			return yield(Item{name, key, value})
		})
		return whole
	})
	if whole && r.err == nil && r.ok(used.finish(r.pages)) && sealed.Generation == r.generation && sealed.Sum != sum {
		r.ok(damaged("its content does not match its checksum"))
	}
	return sum
}

// A census accounts for each page.
type census struct {
	seen  []bool
	count uint64
}

func (c *census) add(first, length uint64) error {
	for id := first; id < first+length; id++ {
		if c.seen[id] {
			return damaged("page %d is used twice", id)
		}
		c.seen[id] = true
	}
	c.count += length
	return nil
}

// finish adds the free pages to those of the trees.
func (c *census) finish(p pages) error {
	free, length, err := p.free()
	if err == nil {
		err = c.add(p.freelist, length)
	}
	for i := 0; i < len(free) && err == nil; i++ {
		err = c.add(free[i], 1)
	}
	if err == nil && c.count != p.end-firstPage {
		err = damaged("%d of its pages are neither used nor free", p.end-firstPage-c.count)
	}
	return err
}
