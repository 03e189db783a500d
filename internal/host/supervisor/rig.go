//go:build linux

package supervisor

import (
	"os"
	"strings"
	"time"

	"github.com/myxce/xce/internal/statefile"
)

// Rig is what a simulation replaces under an embedded supervisor. The zero value replaces nothing.
type Rig struct {
	// Disk holds the journal.
	Disk statefile.Disk
	// Boot names the machine's present boot.
	Boot string
	// Now is the clock that stamps the ends of jobs.
	Now func() time.Time
	// NoFiles gives jobs no directory, streams or script file.
	NoFiles bool
}

// BootID returns Boot, or else the kernel's name for this boot.
func (r Rig) BootID() string {
	if r.Boot != "" {
		return r.Boot
	}
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, every start counts as a reboot
	return strings.TrimSpace(string(id))
}

func (r Rig) now() time.Time {
	if r.Now == nil {
		return time.Now()
	}
	return r.Now()
}
