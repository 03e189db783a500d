package raftlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/myxce/xce/internal/statefile"
)

// syncSegments makes durable what a controller wrote just before it was killed. The next one reads that from the
// kernel's cache, and would otherwise acknowledge it, or list its segment as complete, while a power cut can still take it.
func syncSegments(disk statefile.Disk, dir string) error {
	names, _ := fs.Glob(os.DirFS(dir), "*.wal") // the pattern is sound
	for _, name := range names {
		file, err := disk.Open(filepath.Join(dir, name), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
