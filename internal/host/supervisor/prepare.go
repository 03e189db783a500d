//go:build linux

package supervisor

import (
	"fmt"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

const (
	// attachWait is how long an interactive job waits for its client.
	attachWait = time.Minute
	// faultPause keeps a host from racing through the queue with a fault that no trial shows.
	faultPause = 5 * time.Second
)

// prepare gets, once, all that the job's programs need. It returns false if they will not run.
func (j *job) prepare() bool {
	if j.halted() || j.prepared {
		return !j.halted()
	}
	if j.journalErr != nil {
		j.hostFault(journalFault(j.journalErr))
		return false
	}
	if j.s.rig.NoFiles {
		j.files.Store(&files{terminal: -1})
		j.prepared = j.takeDevices()
		return j.prepared
	}
	if ownUID != 0 && j.User.UID != ownUID {
		j.refuse("", fmt.Errorf("worker %s does not run as root, so it cannot run the jobs of user %s", j.Host, j.User.Name))
		return false
	}
	if j.Interactive && !j.awaitClient() || !j.openFiles() || !j.takeDevices() {
		return false
	}
	// A job or task from another machine carries that machine's directory.
	if j.Task || j.Getenv("XCE_DIR") == "" || j.SubmitHost != machineName() {
		j.Setting.ClusterDir = j.entry.ClusterDir
	}
	j.chooseShell()
	j.prepared = true
	return true
}

func (j *job) awaitClient() bool {
	deadline := time.Now().Add(attachWait)
	if j.until(func() bool { return j.stream != nil || time.Now().After(deadline) }) && j.stream == nil {
		j.refuse("", fmt.Errorf("no client attached to the interactive job within %s", attachWait))
	}
	return !j.halted()
}

// refuse ends a job whose command cannot be run.
func (j *job) refuse(reason string, cause error) {
	j.terminate(verdict{agentproto.NotStarted, reason, cause.Error()})
}
