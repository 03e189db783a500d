//go:build linux

package contain

import "strings"

// Census is what some processes have together. Swapped is in bytes.
type Census struct {
	Threads int
	Swapped int64
}

// TakeCensus leaves out a process that has ended, or that waits for a dead file server.
func TakeCensus(pids []int) (c Census) {
	for _, pid := range pids {
		status, _ := readLocked(pid, "status")
		for line := range strings.Lines(status) {
			switch words := strings.Fields(line); {
			case len(words) < 2:
			case words[0] == "Threads:":
				c.Threads += int(number(words[1]))
			case words[0] == "VmSwap:":
				c.Swapped += number(words[1]) << 10
			}
		}
	}
	return c
}
