package boltfile

import "os"

// Scavenge visits every key that can still be found in a damaged file, whatever its bucket. It looks at each page
// that is not known to be free, so keys and values may be wrong or out of date. It stops at visit's first error.
func Scavenge(path string, visit func(key, value []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	p, _ := readMeta(file, info.Size()) // what is left of a file that was cut short serves
	if p.file == nil {
		p = pages{file: file, size: uint64(os.Getpagesize())}
	}
	p.end = uint64(info.Size()) / p.size
	s := scavenger{pages: p, visit: visit, passed: make([]bool, p.end)}
	s.page(p.root)
	free, _, _ := p.free() // without the list, free pages are looked at too
	for _, id := range free {
		s.passed[id] = true
	}
	for id := range p.end {
		s.page(id)
	}
	return s.err
}

type scavenger struct {
	pages
	visit  func(key, value []byte) error
	passed []bool
	err    error
}

func (s *scavenger) page(id uint64) {
	if id >= s.end || s.passed[id] || s.err != nil {
		return
	}
	s.passed[id] = true
	data, err := s.read(id)
	if err != nil {
		return
	}
	n, err := parseNode(id, data)
	if err != nil {
		return
	}
	if n.isLeaf {
		s.passOverflow(n)
	}
	s.node(n)
}

func (s *scavenger) node(n node) {
	for i := 0; i < n.count && s.err == nil; i++ {
		switch e := n.element(i); {
		case !n.isLeaf:
			s.page(e.child)
		case e.key == nil:
		case !e.isBucket || n.id == 0 || len(e.value) < bucketHeaderSize:
			s.err = s.visit(e.key, e.value)
		case order.Uint64(e.value) != 0:
			s.page(order.Uint64(e.value))
		default:
			if inline, err := parseNode(0, e.value[bucketHeaderSize:]); err == nil {
				s.node(inline)
			}
		}
	}
}

// passOverflow keeps a user's script that spills into further pages from passing for a page itself.
// It goes by the sizes of the items, since the header's count of pages has no checksum either.
func (s *scavenger) passOverflow(n node) {
	size := headerSize
	for i := range n.count {
		e := n.element(i)
		size += elementSize + len(e.key) + len(e.value)
	}
	for more := range uint64(min(size, len(n.data))-1) / s.size {
		s.passed[n.id+1+more] = true
	}
}
