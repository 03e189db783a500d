package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two directories. Where the file system can, it does so in one step, which no crash can cut short.
func exchange(a, b string) error {
	if unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	aside := a + ".aside"
	for _, move := range [][2]string{{b, aside}, {a, b}, {aside, a}} {
		if err := os.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return nil
}
