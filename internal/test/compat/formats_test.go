package compat

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/klauspost/compress/zstd"

	"github.com/myxce/xce/wire"
)

// These take files apart into messages, with none of the code that reads them in the product.

func frames(data []byte) (payloads [][]byte) {
	for r := bytes.NewReader(data); r.Len() > 0; {
		payloads = append(payloads, sure(wire.ReadFrame(r, len(data))))
	}
	return payloads
}

// readBackup describes the state and the archive in a backup, however they are cut into chunks.
func (s *schemas) readBackup(data []byte) Tree {
	state := map[string]Tree{}
	add := func(list string, items ...Tree) { state[list] = Tree{Items: append(state[list].Items, items...)} }
	// A key may occur twice, and the later value holds.
	type place struct{ bucket, key string }
	archive := map[place]Tree{}
	for _, message := range frames(data)[1:] {
		for name, field := range s.read("store.Chunk", message).Fields {
			switch name {
			case "archive":
				for _, item := range field.Items {
					bucket := item.Fields["bucket"].Scalar
					archive[place{bucket, item.Fields["key"].Scalar}] = s.readArchived(bucket, item.Fields["value"])
				}
			case "head":
				if !isZero(field) {
					state[name] = field
				}
			case "blobs":
				for _, blob := range field.Items {
					add(name, s.readBlob(blob))
				}
			default:
				add(name, field.Items...)
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(archive), func(a, b place) int { return strings.Compare(a.key, b.key) }) {
		add("archive."+p.bucket, Tree{Fields: map[string]Tree{"key": Describe(p.key), "value": archive[p]}})
	}
	return Tree{Fields: state}
}

func (s *schemas) readArchived(bucket string, value Tree) Tree {
	switch bucket {
	case "jobs":
		return s.read("store.ArchivedJob", frames([]byte(value.Scalar))[0])
	case "tasks":
		return s.read("store.Task", frames([]byte(value.Scalar))[0])
	case "blobs":
		return s.readBlob(value)
	}
	return value
}

func (s *schemas) readBlob(blob Tree) Tree {
	if template, ok := strings.CutPrefix(blob.Scalar, "s"); ok {
		return s.read("store.Spec", []byte(template))
	}
	return blob
}

func (s *schemas) readLog(dir string) {
	log := sure(wal.Open(dir, wal.WithLogger(hclog.NewNullLogger())))
	defer log.Close()
	for i := sure(log.FirstIndex()); i <= sure(log.LastIndex()); i++ {
		var entry raft.Log
		must(s.t, log.GetLog(i, &entry))
		if entry.Type == raft.LogCommand {
			for _, message := range frames(entry.Data)[1:] {
				s.read("store.Request", message)
			}
		}
	}
}

// readSegment reads one file of a recording, as docs/recording.md lays it out.
func (s *schemas) readSegment(data []byte) {
	const preambleSize = 12
	payloads := frames(data[preambleSize:])
	s.read("recording.Header", payloads[0])
	var compressed bytes.Buffer
	for _, payload := range payloads[1:] {
		r := bytes.NewReader(payload)
		sure(binary.ReadVarint(r)) // the round
		sure(binary.ReadVarint(r)) // its time
		sure(r.WriteTo(&compressed))
	}
	unzip := sure(zstd.NewReader(&compressed))
	defer unzip.Close()
	stream, _ := io.ReadAll(unzip) // the stream has no end of its own
	for records := bytes.NewBuffer(stream); records.Len() > 0; {
		size := sure(binary.ReadUvarint(records)) >> 1
		s.read("recording.Record", records.Next(int(size)))
	}
}
