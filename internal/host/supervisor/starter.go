//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/rlimit"
	"github.com/myxce/xce/wire"
)

// Go's fork holds a processor, and with it every garbage collection, until the child's exec has found its program.
// So a program that may be on a dead mount is run by the starter: this binary under another name, which then execs.
// It also does what Go's fork cannot: it sets limits, and tells the program its process id.
const (
	starterName = "xce-starter"
	ownBinary   = "/proc/self/exe"
	// starterPipe is the starter's descriptor for the errno of a failed exec.
	starterPipe = 3
)

// withoutStarter returns the program to fork, and whether that does all that the starter would. The starter is too
// dear to spend on each script for the sake of a variable that few read.
func withoutStarter(c *Command) (program jobfile.Program, suffices bool) {
	if c.Stage != Main {
		return c.Program, true
	}
	program, told := c.Job.TellingPID(c.Program)
	wantsPID := !told && (strings.Contains(c.Job.Script, jobfile.PIDVariable) || strings.Contains(c.Line, jobfile.PIDVariable))
	return program, !wantsPID && len(c.Rlimits()) == 0
}

// throughStarter gives the starter the limits in one word, such as "core=0,stack=-1", and then the program.
func throughStarter(p jobfile.Program, limits []wire.Rlimit) jobfile.Program {
	words := make([]string, len(limits))
	for i, limit := range limits {
		words[i] = limit.Resource + "=" + strconv.FormatInt(limit.Value, 10)
	}
	return jobfile.Program{Path: ownBinary, Args: append([]string{starterName, strings.Join(words, ","), p.Path}, p.Args...)}
}

func runStarter(limitsWord, path string, args []string) {
	syscall.CloseOnExec(starterPipe)
	var limits []wire.Rlimit
	for word := range strings.FieldsFuncSeq(limitsWord, func(r rune) bool { return r == ',' }) {
		resource, number, _ := strings.Cut(word, "=")
		value, _ := strconv.ParseInt(number, 10, 64) // throughStarter wrote it
		limits = append(limits, wire.Rlimit{Resource: resource, Value: value})
	}
	env := append(os.Environ(), jobfile.PIDVariable+"="+strconv.Itoa(os.Getpid()))
	errno, _ := errors.AsType[syscall.Errno](execWithin(limits, path, args, env))
	_, _ = syscall.Write(starterPipe, []byte(strconv.Itoa(int(errno)))) // the supervisor may have given up
	syscall.Exit(exitFailure)
}

// execWithin is syscall.Exec, but gets all the memory that it needs before it sets the limits.
func execWithin(limits []wire.Rlimit, path string, args, env []string) error {
	if len(limits) == 0 {
		return syscall.Exec(path, args, env)
	}
	rlimit.RestoreFileLimit()
	setLimits, limitsErr := rlimit.Prepare(limits)
	file, pathErr := syscall.BytePtrFromString(path)
	argv, argsErr := syscall.SlicePtrFromStrings(args)
	envv, envErr := syscall.SlicePtrFromStrings(env)
	if err := cmp.Or(limitsErr, pathErr, argsErr, envErr); err != nil {
		return err
	}
	if err := setLimits(); err != nil {
		return err
	}
	_, _, errno := syscall.RawSyscall(syscall.SYS_EXECVE, uintptr(unsafe.Pointer(file)), uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&envv[0])))
	return errno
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
func isLocal(path string) bool { return path == jobfile.ShellPath || isLocalBinary(path) }

func isLocalBinary(path string) bool {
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
