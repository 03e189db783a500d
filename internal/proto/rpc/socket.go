package rpc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// SocketName is the name of the user socket in a cluster's directory.
const SocketName = "xce.sock"

// maxSocketPath is the longest path that fits a socket address on every system.
const maxSocketPath = 103

// Listen serves a Unix socket that every user may reach, in place of any file at path.
// The caller must hold the lock of the directory. Closing the listener leaves the file, which tells
// clients that a server means to return; remove it to tell them otherwise.
func Listen(path string) (*net.UnixListener, error) {
	// Renaming into place means that there is no moment without the file.
	fresh := path + ".new"
	if err := os.Remove(fresh); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	short, release, err := shorten(fresh)
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", path, err)
	}
	listener.SetUnlinkOnClose(false)
	if err = os.Chmod(fresh, 0o666); err == nil {
		err = os.Rename(fresh, path)
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// Dial connects to a Unix socket, however long its path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	if s, simulated := ctx.Value(socketsKey{}).(Sockets); simulated {
		return s.Dial(path)
	}
	short, release, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer release()
	var dialer net.Dialer
	return dialer.DialContext(ctx, "unix", short)
}

// shorten returns a name for path that fits a socket address and holds until release is called.
func shorten(path string) (short string, release func(), err error) {
	if len(path) <= maxSocketPath {
		return path, func() {}, nil
	}
	if runtime.GOOS != "linux" {
		return "", nil, fmt.Errorf("the socket path %s is longer than %d bytes", path, maxSocketPath)
	}
	const pathOnly = 0x200000 // O_PATH, which needs no right to list the directory
	dir, err := os.OpenFile(filepath.Dir(path), pathOnly, 0)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)), func() { dir.Close() }, nil
}
