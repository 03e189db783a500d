//go:build linux

package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// locate returns agentproto.Join.Location. It is made only of what a copy of the directory does not take along.
// A part that cannot be read is left out, and the others stand in for it.
func locate(dir, boot string) string {
	// A virtual machine that was copied while it ran has its twin's boot id.
	hardware, _ := os.ReadFile("/sys/class/dmi/id/product_uuid")
	var stat syscall.Stat_t
	_ = syscall.Stat(dir, &stat)
	// A copy that replaces the directory may get its inode again.
	var extended unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_BTIME, &extended)
	sum := sha256.Sum256(fmt.Appendln(nil, boot, hardware, stat.Dev, stat.Ino, extended.Btime))
	return hex.EncodeToString(sum[:8])
}
