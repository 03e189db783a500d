package raftlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/raft-wal/metadb"
	"github.com/hashicorp/raft-wal/types"

	"github.com/myxce/xce/internal/server/boltfile"
)

// metaStore keeps the list of segments, and raft's term and vote. It is raft-wal's own file, but with a seal.
type metaStore struct {
	path string
	file *boltfile.File
	list types.PersistentState
}

// openMeta checks the whole file, which is small, and reads the list.
func openMeta(dir string, open func(string) (*boltfile.File, error)) (*metaStore, error) {
	m := &metaStore{path: filepath.Join(dir, metadb.FileName)}
	var err error
	if m.file, err = open(m.path); err != nil {
		return nil, m.explain(err)
	}
	if err := m.readList(); err != nil {
		return nil, errors.Join(m.explain(err), m.Close())
	}
	return m, nil
}

func (m *metaStore) readList() error {
	if err := m.file.Verify(context.Background()); err != nil {
		return err
	}
	text, err := m.get(metadb.MetaBucket, []byte(metadb.MetaKey))
	if err != nil || text == nil {
		return err
	}
	return json.Unmarshal(text, &m.list)
}

func (m *metaStore) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", m.path, err)
}

func (m *metaStore) get(bucket string, key []byte) (value []byte, err error) {
	err = m.file.View(func(r *boltfile.Reader) error {
		value = r.Get(bucket, key)
		return nil
	})
	return value, err
}

func (m *metaStore) put(bucket string, key, value []byte) error {
	return m.explain(m.file.Update(func(w *boltfile.Writer) error {
		w.MakeBucket(metadb.StableBucket) // raft-wal's own code needs the bucket, even if it is empty
		if value == nil {
			w.Delete(bucket, key)
		} else {
			w.Put(bucket, key, value)
		}
		return nil
	}))
}

func (m *metaStore) Load(string) (types.PersistentState, error) { return m.list, nil }

func (m *metaStore) CommitState(list types.PersistentState) error {
	text, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return m.put(metadb.MetaBucket, []byte(metadb.MetaKey), text)
}

func (m *metaStore) GetStable(key []byte) ([]byte, error) {
	value, err := m.get(metadb.StableBucket, key)
	return value, m.explain(err)
}

func (m *metaStore) SetStable(key, value []byte) error { return m.put(metadb.StableBucket, key, value) }

func (m *metaStore) Close() error { return m.file.Close() }
