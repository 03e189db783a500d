//go:build linux

package supervisor

import (
	"context"
	"debug/elf"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/jobfile"
)

// Go's fork holds a processor, and with it every garbage collection, until the child's exec has found its program.
// So a program that may be on a dead mount is run by the starter: this binary under another name, which then execs.
const (
	starterName = "xce-starter"
	ownBinary   = "/proc/self/exe"
	// starterPipe is the starter's descriptor for the errno of a failed exec.
	starterPipe = 3
)

func throughStarter(p jobfile.Program) jobfile.Program {
	return jobfile.Program{Path: ownBinary, Args: append([]string{starterName, p.Path}, p.Args...)}
}

func runStarter(path string, args []string) {
	syscall.CloseOnExec(starterPipe)
	errno, _ := syscall.Exec(path, args, os.Environ()).(syscall.Errno)  //nolint:errorlint // Exec wraps nothing
	_, _ = syscall.Write(starterPipe, []byte(strconv.Itoa(int(errno)))) // the supervisor may have given up
	syscall.Exit(exitFailure)
}

// awaitExec reads the starter's pipe, and returns why it has not become the program.
func awaitExec(ctx context.Context, pipe *os.File, path string) error {
	defer context.AfterFunc(ctx, func() { pipe.Close() })()
	text, err := io.ReadAll(pipe)
	if err != nil || len(text) == 0 {
		return err
	}
	errno, _ := strconv.Atoi(string(text))
	return &os.PathError{Op: "cannot run", Path: path, Err: syscall.Errno(errno)}
}

// isLocal reports whether an exec of path touches only the root file system, which is taken to be alive.
func isLocal(path string) bool {
	if path == jobfile.ShellPath {
		return true
	}
	file := openLocal(path)
	if file == nil {
		return false
	}
	defer file.Close()
	binary, err := elf.NewFile(file)
	if err != nil {
		return false // a script has an interpreter of its own
	}
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax)) // part of a name opens nothing
			loader := openLocal(strings.TrimRight(string(name), "\x00"))
			return loader != nil && loader.Close() == nil
		}
	}
	return true
}

// openLocal returns nil unless path leads, through no other mount, to a plain file of root's. Package elf is not
// made for the files of strangers.
func openLocal(path string) *os.File {
	if !strings.HasPrefix(path, "/") {
		return nil
	}
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK, Resolve: unix.RESOLVE_NO_XDEV}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Uid != 0 {
		unix.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
