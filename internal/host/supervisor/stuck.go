//go:build linux

package supervisor

import (
	"fmt"
	"time"
)

const (
	// stuckPatience is how long the end of a job waits for a process to die of SIGKILL, and then for its files to
	// close. Either can take for ever on a dead mount.
	stuckPatience = 4 * time.Second
	// maxStuck is how many ended jobs may still wait for a file server. Each holds up to two threads, and a Go
	// program dies at 10,000.
	maxStuck = 4096
)

// within runs work that may never return.
func within(limit time.Duration, what string, work func() error) error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	select {
	case err := <-result:
		return err
	case <-time.After(limit):
		return fmt.Errorf("%s has not answered for %s", what, limit)
	}
}
