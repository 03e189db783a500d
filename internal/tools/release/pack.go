package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// tree is the files under some roots of a file system, and the folder of the archive that they go in.
type tree struct {
	files  fs.FS
	roots  []string
	prefix string
}

// pack returns a gzipped tar archive. It holds no owners and one fixed time, so equal files give equal bytes.
func pack(trees ...tree) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, t := range trees {
		for _, root := range t.roots {
			err := fs.WalkDir(t.files, root, func(name string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.Type().IsRegular() {
					return err
				}
				return t.add(archive, name, entry)
			})
			if err != nil {
				return nil, err
			}
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

func (t tree) add(archive *tar.Writer, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	content, err := fs.ReadFile(t.files, name)
	if err != nil {
		return err
	}
	header := &tar.Header{
		Name: path.Join(t.prefix, name), Size: int64(len(content)), Mode: 0o644,
		ModTime: time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
	if info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
