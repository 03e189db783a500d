//go:build unix

// Package rlimit reads and sets a process's soft limits by name, since their numbers differ between systems.
package rlimit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/wire"
)

// Unlimited is the wire.Rlimit.Value for no limit.
const Unlimited = -1

func numbers() map[string]int {
	return map[string]int{
		"as": unix.RLIMIT_AS, "core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA, "fsize": unix.RLIMIT_FSIZE,
		"memlock": unix.RLIMIT_MEMLOCK, "nofile": unix.RLIMIT_NOFILE, "nproc": unix.RLIMIT_NPROC, "rss": unix.RLIMIT_RSS,
		"stack": unix.RLIMIT_STACK,
	}
}

// Known reports whether there is such a resource.
func Known(resource string) bool {
	_, known := numbers()[resource]
	return known
}

// RestoreFileLimit undoes the raising of the limit on open files with which every Go program starts.
// Only Exec knows the old value, and puts it back even if it then fails.
func RestoreFileLimit() { _ = syscall.Exec("", nil, nil) }

// Inherited returns the limits that this process was started with.
func Inherited() ([]wire.Rlimit, error) {
	RestoreFileLimit()
	var limits []wire.Rlimit
	byName := numbers()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		var now unix.Rlimit
		if err := unix.Getrlimit(byName[name], &now); err != nil {
			return nil, fmt.Errorf("reading the limit on %s: %w", name, err)
		}
		limit := wire.Rlimit{Resource: name, Value: Unlimited}
		if now.Cur < math.MaxInt64 {
			limit.Value = int64(now.Cur)
		}
		limits = append(limits, limit)
	}
	return limits, nil
}

// Prepare returns a function that gives this process the limits, in order. That allocates nothing, since the limits
// may leave no room for it.
func Prepare(limits []wire.Rlimit) (set func() error, err error) {
	byName := numbers()
	resources, values := make([]int, len(limits)), make([]unix.Rlimit, len(limits))
	for i, limit := range limits {
		number, known := byName[limit.Resource]
		if !known {
			return nil, syscall.EINVAL
		}
		if err := unix.Getrlimit(number, &values[i]); err != nil {
			return nil, err
		}
		resources[i], values[i].Cur = number, min(uint64(limit.Value), values[i].Max) // Unlimited becomes the largest
	}
	return func() error {
		for i, resource := range resources {
			if err := unix.Setrlimit(resource, &values[i]); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
