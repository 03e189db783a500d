package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// backupPatience is how long a backup waits for a controller before it reads the directory itself.
const backupPatience = 3 * time.Second

// Backup writes the state of the cluster in dir, running or not, to a file that only its owner can read.
// The file appears whole or not at all.
func Backup(ctx context.Context, dir, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	w := bufio.NewWriter(draft)
	if err = backupTo(ctx, dir, w); err == nil {
		err = errors.Join(w.Flush(), draft.Sync())
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func backupTo(ctx context.Context, dir string, w io.Writer) error {
	cluster, err := client.Dial(ctx, dir, client.WithPatience(backupPatience))
	if err == nil {
		defer cluster.Close()
		return cluster.Backup(ctx, w)
	}
	if !controller.HasState(dir) || !errors.Is(err, wire.ErrNoCluster) && !errors.Is(err, wire.ErrUnavailable) {
		return err
	}
	s, err := store.Open(store.Options{Dir: dir})
	if err != nil {
		return fmt.Errorf("no leading controller answers, and the state cannot be read without one: %w", err)
	}
	defer s.Close()
	// Only a leader is sure to have applied its whole log. The term ends as soon as it has begun.
	errCaughtUp := errors.New("caught up")
	if err := s.Lead(ctx, func(*state.View) (store.Observer, error) { return nil, errCaughtUp }); !errors.Is(err, errCaughtUp) {
		return err
	}
	return s.Backup(w)
}

// Restore gives dir, which must have no state, that of a backup.
func Restore(dir, path string) error {
	backup, err := os.Open(path)
	if err != nil {
		return err
	}
	defer backup.Close()
	if err := controller.MakeDir(dir); err != nil {
		return err
	}
	return store.Restore(dir, backup)
}
