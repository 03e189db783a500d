//go:build linux

package contain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const scopePatience = 20 * time.Second

// enterScope moves this process into a new scope unit, which systemd delegates to it and drops when it is empty.
//
// The agent's service will not do under cgroup v2. Before release 254, systemd starts the agent at the top of the
// service's cgroup, which can hold no process once it has given the memory controller to the jobs below it.
func enterScope(unit string) error {
	mounts := readFile("/proc/self/mountinfo")
	if ownCgroup(mounts, readFile("/proc/self/cgroup"), "memory") != "" {
		return nil // v1 has no such rule
	}
	return withScope(unit, func(holder int) error {
		scope := ownCgroup(mounts, readFile(procPath(holder, "cgroup")), "")
		if filepath.Base(scope) != unit {
			return fmt.Errorf("the cgroup of %s is not to be seen", unit)
		}
		leaf := filepath.Join(scope, daemonLeaf)
		if err := os.Mkdir(leaf, 0o755); err != nil {
			return err
		}
		return writeControl(leaf, "cgroup.procs", strconv.Itoa(self))
	})
}

// withScope makes a scope, and calls work while a process holds it open. systemd-run can only make one around a
// program that it runs, so that is cat, whose echo says that it is inside.
func withScope(unit string, work func(holder int) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), scopePatience)
	defer cancel()
	// With the default dependencies a shutdown would signal the jobs, which would then end as failed and not as lost.
	holder := exec.CommandContext(ctx, "systemd-run", "--scope", "--quiet", "--collect", "--no-ask-password", "--unit="+unit,
		"--description=XCE supervisor and jobs", "--property=Delegate=yes", "--property=TasksMax=infinity",
		"--property=DefaultDependencies=no", "cat")
	var complaint strings.Builder
	holder.Stderr = &complaint
	input, inputErr := holder.StdinPipe()
	echo, echoErr := holder.StdoutPipe()
	if err := errors.Join(inputErr, echoErr); err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return err
	}
	_, _ = input.Write([]byte{'\n'}) // the read fails if this does
	_, err := echo.Read(make([]byte, 1))
	if err == nil {
		err = work(holder.Process.Pid)
	}
	input.Close()
	if failure := holder.Wait(); failure != nil {
		return fmt.Errorf("systemd-run: %w: %s", failure, strings.TrimSpace(complaint.String()))
	}
	return err
}
