//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	reasonNoDir = "TERM_CWD_NOTEXIST"
	// fallbackDir is where a job runs if the directory that it was submitted from is not on its host.
	fallbackDir = "/tmp"
	fifoPause   = 50 * time.Millisecond
)

var errNoDir = errors.New("cannot use the working directory")

// files are a job's directory and standard streams.
type files struct {
	// job has Home and WorkDir filled in.
	job                   jobfile.Job
	stdin, stdout, stderr *os.File
	// The paths are empty for streams that are not files of their own.
	stdoutPath, stderrPath string
	// terminal is the number of a stream that is a terminal, or -1.
	terminal int
	// appendOnly says that a program has written to the outputs already.
	appendOnly bool
	// mask is the part of the job's umask that the thread does not apply.
	mask int
	// notice says where the job ran, if not where it was submitted from.
	notice string
	// spooled are the files at hostFile and scriptFile.
	spooled              []*spooled
	hostFile, scriptFile string
	// cancelled closes when the job no longer waits for the files.
	cancelled <-chan struct{}
}

// openFiles opens the files as the user. The job can be killed meanwhile, however long that takes.
func (j *job) openFiles() bool {
	f := &files{job: j.Job, terminal: -1, cancelled: j.done, appendOnly: j.Step > 0, mask: j.s.threads.unapplied(j.Umask)}
	var err error
	var spooled atomic.Bool
	opened := j.s.threads.begin(j.Umask, 0, func() {
		f.findHome()
		err = f.spoolFiles(j.s.spool)
		spooled.Store(true)
		if err == nil {
			err = asUser(f.job.User, f.open)
		}
	})
	for !j.handleEvent(opened) {
		if !spooled.Load() && j.s.isSick() {
			j.hostFault(errors.New(spoolName + " does not answer"))
		}
		if j.halted() {
			go j.s.discard(f, opened)
			return false
		}
	}
	j.Home, j.WorkDir = f.job.Home, f.job.WorkDir
	j.Place = journal.Place{Home: j.Home, WorkDir: j.WorkDir, Notice: f.notice}
	j.Setting.Stdout, j.Setting.Stderr = f.stdoutPath, f.stderrPath
	j.Setting.HostFile, j.Setting.ScriptFile, j.spooled = f.hostFile, f.scriptFile, append(j.spooled, f.spooled...)
	if err == nil && j.stream != nil {
		err = j.stream.connect(j, f)
	}
	j.files.Store(f)
	switch {
	case isHostFault(err) || isShortage(err):
		j.hostFault(err)
	case errors.Is(err, errNoDir):
		j.refuse(reasonNoDir, err)
	case err != nil:
		j.refuse("", err)
	}
	return err == nil
}

// discard closes the files of a job that no longer waits for them to open.
func (s *supervisor) discard(f *files, opened <-chan struct{}) {
	s.discarding.Add(1)
	defer s.discarding.Add(-1)
	<-opened
	f.close()
	s.spool.release(f.spooled)
}

func (f *files) findHome() {
	f.job.Home = f.job.Getenv("HOME")
	if f.job.Home != "" {
		return
	}
	if account, err := user.LookupId(strconv.Itoa(f.job.User.UID)); err == nil {
		f.job.Home = account.HomeDir
	}
}

// open leaves to an interactive job's client the streams that have no file.
func (f *files) open() (err error) {
	if err := f.chooseDir(); err != nil {
		return err
	}
	job := f.job
	if dir := job.OutputDir(); dir != "" {
		if err := os.MkdirAll(dir, fs.FileMode(0o777&^f.mask)); err != nil {
			return fmt.Errorf("cannot make the output directory: %w", err)
		}
	}
	stdout, stderr := fileName(job.Stdout), fileName(job.Stderr)
	if stdout == "" && !job.Interactive {
		stdout = job.DefaultName(".out")
	}
	if stdout != "" {
		if f.stdout, f.stdoutPath, err = f.openOutput(stdout, ".out", job.TruncateStdout); err != nil {
			return fmt.Errorf("cannot open the output file: %w", err)
		}
	}
	if stderr == "" {
		f.stderr = f.stdout
	} else if f.stderr, f.stderrPath, err = f.openOutput(stderr, ".err", job.TruncateStderr); err != nil {
		return fmt.Errorf("cannot open the error file: %w", err)
	}
	if job.Stdin != "" {
		f.stdin, err = f.openInput(job.Path(job.Stdin))
	} else if !job.Interactive {
		f.stdin, err = openFile(os.DevNull, unix.O_RDONLY)
	}
	if err != nil {
		return fmt.Errorf("cannot open the input file: %w", err)
	}
	return nil
}

// fileName drops the names that would mean the supervisor's own streams.
func fileName(name string) string {
	if name == "/dev/stdout" || name == "/dev/stderr" {
		return ""
	}
	return name
}

func (f *files) chooseDir() error {
	dir := f.job.AskedDir()
	// A directory that is named after the job cannot have been made beforehand.
	if f.job.NamesDir() && (strings.Contains(f.job.Dir, "%J") || strings.Contains(f.job.Dir, "%I")) {
		if err := os.MkdirAll(dir, fs.FileMode(0o777&^f.mask)); err != nil {
			return fmt.Errorf("%w: %w", errNoDir, err)
		}
	}
	// Looking up "." takes the same right as entering.
	switch err := syscall.Stat(dir+"/.", new(syscall.Stat_t)); {
	case err == nil:
		f.job.WorkDir = dir
	case f.job.NamesDir() || strings.EqualFold(f.job.Getenv("LSB_EXIT_IF_CWD_NOTEXIST"), "Y"):
		return fmt.Errorf("%w %s: %w", errNoDir, dir, err)
	default:
		f.job.WorkDir = fallbackDir
		f.notice = fmt.Sprintf("the job ran in %s, as it could not enter %s (%v)", fallbackDir, dir, err)
	}
	return nil
}

// openOutput takes a directory to mean a file in it that has the default name.
func (f *files) openOutput(name, extension string, truncate bool) (*os.File, string, error) {
	flags := unix.O_WRONLY | unix.O_CREAT | unix.O_APPEND
	if truncate && !f.appendOnly {
		flags |= unix.O_TRUNC
	}
	path := f.job.OutputPath(name)
	file, err := openOrCreate(path, flags, f.mask)
	if errors.Is(err, syscall.EISDIR) {
		path = strings.TrimSuffix(path, "/") + "/" + f.job.DefaultName(extension)
		file, err = openOrCreate(path, flags, f.mask)
	}
	for errors.Is(err, syscall.ENXIO) && isFIFO(os.Stat(path)) && f.pause() {
		file, err = openOrCreate(path, flags, f.mask)
	}
	if err != nil {
		return nil, "", err
	}
	return file, path, nil
}

// openInput waits for a named pipe to be written to, or the job would read an end of file.
func (f *files) openInput(path string) (*os.File, error) {
	file, err := openFile(path, unix.O_RDONLY)
	if err != nil || !isFIFO(file.Stat()) {
		return file, err
	}
	for {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}, 0); ready > 0 || !f.pause() {
			return file, nil
		}
	}
}

func isFIFO(info fs.FileInfo, err error) bool { return err == nil && info.Mode()&fs.ModeNamedPipe != 0 }

// pause returns false if the job has given up waiting.
func (f *files) pause() bool {
	select {
	case <-f.cancelled:
		return false
	case <-time.After(fifoPause):
		return true
	}
}

// openFile never waits for the other end of a named pipe, which would pin a thread for as long as a user likes.
// Nor does it follow links such as /proc/self/fd/9, which lead to the files of other users' jobs.
func openFile(path string, flags int) (*os.File, error) { return openOrCreate(path, flags, 0) }

// openOrCreate is openFile for flags that may hold O_CREAT.
func openOrCreate(path string, flags, mask int) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if flags&unix.O_CREAT != 0 {
		how.Mode = uint64(0o666 &^ mask)
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	for errors.Is(err, syscall.EINTR) {
		fd, err = unix.Openat2(unix.AT_FDCWD, path, &how)
	}
	if errors.Is(err, syscall.ENOSYS) {
		fd, err = unix.Open(path, int(how.Flags), uint32(how.Mode))
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&unix.O_APPEND) // clearing O_NONBLOCK cannot fail
	return os.NewFile(uintptr(fd), path), nil
}

// closeFiles adds the report to an output that is a plain file. Nothing else can take it without blocking.
func (j *job) closeFiles(f *files, end agentproto.Finished) {
	defer f.close()
	if f.stdoutPath == "" || f.stdoutPath == os.DevNull || j.NoReport || end.Ending == agentproto.PreExecFailed {
		return
	}
	report := j.Report(end, f.stderrPath)
	err := j.asOwner(func() error { return f.appendReport(report) })
	if err != nil {
		j.s.log.Warn("cannot write a job's report", "attempt", j.Attempt, "error", err)
	}
}

func (f *files) appendReport(report []byte) (err error) {
	if f.stdout == nil { // the job was adopted
		if f.stdout, err = openFile(f.stdoutPath, unix.O_WRONLY|unix.O_APPEND); err != nil {
			return err
		}
	}
	info, err := f.stdout.Stat()
	if err == nil && info.Mode().IsRegular() {
		_, err = f.stdout.Write(report)
	}
	return err
}

// asOwner runs work that creates no file with the rights of the job's user.
func (j *job) asOwner(work func() error) (err error) {
	if j.User.UID == ownUID {
		return work()
	}
	j.s.threads.do(j.Umask, 0, func() { err = asUser(j.User, work) })
	return err
}

func (f *files) close() {
	for _, file := range []*os.File{f.stdin, f.stdout, f.stderr} {
		file.Close() // it may be nil, or shared and closed already
	}
}
