package elastic

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Command is one run of a pool's start or stop.
type Command struct {
	Line string
	// Env is added to the controller's own environment.
	Env map[string]string
	// Output is the file that it writes to. Fresh empties that first.
	Output string
	Fresh  bool
	// running names its process meanwhile.
	running pidFile
}

// Shell runs a command to its end, and kills it if ctx ends first.
type Shell func(ctx context.Context, command Command) error

// runShell leaves alone what a command has left in the background, since that may be the worker. For the same reason
// the command has a session of its own, and writes to a file rather than a pipe.
func runShell(ctx context.Context, command Command) error {
	output, err := openOutput(command)
	if err != nil {
		return err
	}
	defer output.Close()
	begin, _ := output.Seek(0, io.SeekEnd) // at worst, the error quotes an older line
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command.Line)
	cmd.Env = os.Environ()
	for name, value := range command.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Start(); err == nil {
		command.running.write(cmd.Process.Pid)
		err = cmd.Wait()
		command.running.remove()
	}
	if err == nil {
		return nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	if line := lastLine(output, begin); line != "" {
		return fmt.Errorf("%w: %s", err, line)
	}
	return err
}

func openOutput(command Command) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(command.Output), 0o700); err != nil {
		return nil, err
	}
	flags := os.O_RDWR | os.O_CREATE | os.O_APPEND
	if command.Fresh {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(command.Output, flags, 0o600)
}

// lastLine returns the last line that was written after an offset, unless it is very long.
func lastLine(file *os.File, begin int64) string {
	const longest = 4096
	end, _ := file.Seek(0, io.SeekEnd) // 0 on failure
	from := max(begin, end-longest)
	tail, _ := io.ReadAll(io.NewSectionReader(file, from, max(end-from, 0))) // whatever was read will do
	text := strings.TrimSpace(string(tail))
	newline := strings.LastIndexByte(text, '\n')
	if newline < 0 && from > begin {
		return ""
	}
	return strings.TrimSpace(text[newline+1:])
}
