//go:build linux

package agent

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
)

// maxDismissed bounds the ids that a worker keeps. The latest stay.
const maxDismissed = 256

var errPredatesRecovery = errors.New("its release is older than the cluster's recovery, so it was left behind")

// isFirstRelease reports whether an answer came from a controller that pays no heed to Hello.Dismissed.
func isFirstRelease(welcome rpc.Welcome) bool {
	return welcome.Version != 0 && welcome.Software.Level < version.Second
}

// dismissed is the worker's copy of Welcome.Dismissed. It is kept on disk, for the controllers that a recovery left
// behind would have this worker kill its jobs and run old ones again.
type dismissed struct {
	path string

	mu  sync.Mutex
	ids []string
}

func (d *dismissed) load(path string) {
	text, _ := os.ReadFile(path) // the next welcome says it again
	d.path, d.ids = path, lastIDs(strings.Fields(string(text)))
}

func lastIDs(ids []string) []string { return ids[max(0, len(ids)-maxDismissed):] }

func (d *dismissed) list() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ids
}

// add reports whether any of ids is new.
func (d *dismissed) add(ids []string) (grew bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range lastIDs(ids) {
		if !slices.Contains(d.ids, id) {
			d.ids, grew = lastIDs(append(d.ids, id)), true
		}
	}
	return grew
}

func (l *link) noteDismissed(ids []string) {
	if !l.dismissed.add(ids) {
		return
	}
	if err := statefile.Write(l.dismissed.path, []byte(strings.Join(l.dismissed.list(), "\n")+"\n")); err != nil {
		l.log.Warn("cannot save which controllers the cluster was recovered without", "error", err)
	}
}
