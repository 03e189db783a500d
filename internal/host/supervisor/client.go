//go:build linux

// Package supervisor runs the jobs of a host, and holds the agent's way to reach it.
//
// The supervisor is the agent's own binary, run again under another name. It journals starts and ends, enforces
// limits with or without an agent, and exits when it has neither jobs nor an agent. Toward the agent it speaks
// the agent protocol as a host would, so the agent holds no state about jobs and may crash at any moment.
//
// For an importer's [Executor], the same supervisor is [Embedded] in the agent's process instead.
package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen greeting Description

// The files of a supervisor's directory.
const (
	socketName  = "supervisor.sock"
	lockName    = "supervisor.lock"
	logName     = "supervisor.log"
	journalName = "journal"
)

const (
	maxGreeting = 32 << 20
	maxLogSize  = 8 << 20
	// patience bounds each wait for a supervisor to start or stop, and for killed processes to go.
	patience = 30 * time.Second
)

// ErrCannotStart is wrapped by the error of a supervisor that exits at once, as for an unreadable journal.
var ErrCannotStart = errors.New("the supervisor cannot start")

type purpose uint8

const (
	forHold purpose = iota + 1
	forSession
	forStream
	forShutdown
	forDrain
)

// greeting opens every connection. A supervisor may be older than its agent, so fields are only ever added.
type greeting struct {
	Purpose purpose
	Place   Place
	Open    agentproto.Open
}

// Place is what a supervisor tells its jobs of where they are.
type Place struct {
	Host string
	// ClusterDir holds the socket by which programs on this machine reach the cluster.
	ClusterDir string
}

// Description is what a supervisor says of itself.
type Description struct {
	PID         int
	Containment string
	// Version and Level are its build's. The first release states neither.
	Version string
	Level   version.Level
	// Notices are for the log: what the machine does not allow, and what was found after a crash.
	Notices []string
}

// Client reaches the supervisor of one directory.
type Client struct {
	Dir string
	// Containment applies to a supervisor that this client starts.
	Containment contain.Mode
	// embedded is set for a supervisor in this process.
	embedded *supervisor
}

// Hold starts the supervisor unless it runs, and keeps it alive while the connection is open.
// A read from the connection returns when the supervisor has gone.
func (c Client) Hold(ctx context.Context) (net.Conn, Description, error) {
	if c.embedded != nil {
		return c.TryHold(ctx)
	}
	if !initCalled.Load() {
		return nil, Description{}, fmt.Errorf("%w: %w", ErrCannotStart, errNoInit)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	var exited <-chan error
	for pause := time.Millisecond; ; pause = min(pause*5/4, 100*time.Millisecond) {
		conn, description, err := c.TryHold(ctx)
		if err == nil {
			return conn, description, nil
		}
		if exited == nil {
			if exited, err = c.spawn(); err != nil {
				return nil, description, fmt.Errorf("%w: %w", ErrCannotStart, err)
			}
		}
		select {
		case err := <-exited:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitFailure {
				return nil, description, fmt.Errorf("%w: %s", ErrCannotStart, c.lastLogLine())
			}
			exited = nil
		case <-ctx.Done():
			return nil, description, fmt.Errorf("the supervisor in %s does not answer: %w", c.Dir, ctx.Err())
		case <-time.After(pause):
		}
	}
}

// TryHold is Hold for a supervisor that runs already.
func (c Client) TryHold(ctx context.Context) (net.Conn, Description, error) {
	conn, err := c.dial(ctx, greeting{Purpose: forHold})
	if err != nil {
		return nil, Description{}, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	description, err := descriptionCodec.ReadFrame(conn, maxGreeting)
	if err != nil {
		conn.Close()
	}
	return conn, description, err
}

// Watch returns a connection that ends with the supervisor, but does not keep it alive. It never greets, which
// is all that the first release's supervisor allows for this.
func (c Client) Watch(ctx context.Context) (net.Conn, error) { return c.connect(ctx) }

func (c Client) spawn() (<-chan error, error) {
	path := filepath.Join(c.Dir, logName)
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".old") // at worst the log grows on
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := &exec.Cmd{
		// This path works even if the binary has been replaced or removed, as `go run` does.
		Path: ownBinary, Args: []string{processName, c.Dir, string(cmp.Or(c.Containment, contain.Auto))},
		Dir: "/", Stderr: log, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

func (c Client) lastLogLine() string {
	log, err := os.ReadFile(filepath.Join(c.Dir, logName))
	if err != nil {
		return err.Error()
	}
	text := strings.TrimSpace(string(log))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// Session opens the agent protocol, with the caller as the controller, and ends any earlier session.
// The supervisor's Join and Loads hold only what concerns jobs.
func (c Client) Session(ctx context.Context, place Place) (*agentproto.AgentConn, error) {
	conn, err := c.dial(ctx, greeting{Purpose: forSession, Place: place})
	if err != nil {
		return nil, err
	}
	return agentproto.ToAgent(conn), nil
}

// Stream returns the host's end of the stream that open asks for.
func (c Client) Stream(ctx context.Context, open agentproto.Open) (net.Conn, error) {
	return c.dial(ctx, greeting{Purpose: forStream, Open: open})
}

// Shutdown kills every job, and waits for the supervisor to exit. It also cleans up after one that crashed.
func (c Client) Shutdown(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(c.Dir, lockName)); err != nil {
		return nil // none has ever run here
	}
	conn, err := c.dial(ctx, greeting{Purpose: forShutdown})
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		// The supervisor's exit ends it, unless a thread of that still waits for a dead mount.
		_ = conn.SetReadDeadline(time.Now().Add(3 * stuckPatience))
		_, _ = io.Copy(io.Discard, conn)
	}
	lock, err := awaitLock(ctx, c.Dir)
	if err != nil {
		return err
	}
	defer statefile.Unlock(lock)
	j, _, err := recoverJournal(c.Dir, Rig{})
	if err != nil {
		return err
	}
	return j.Close()
}

func (c Client) dial(ctx context.Context, g greeting) (net.Conn, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := greetingCodec.WriteFrame(conn, &g); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c Client) connect(ctx context.Context) (net.Conn, error) {
	if c.embedded != nil {
		return c.embedded.pipe(), nil
	}
	return rpc.Dial(ctx, filepath.Join(c.Dir, socketName))
}

// awaitLock waits for a supervisor that is on its way out.
func awaitLock(ctx context.Context, dir string) (*os.File, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		lock, err := statefile.Lock(filepath.Join(dir, lockName))
		if !errors.Is(err, statefile.ErrLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return lock, err
		}
	}
}
