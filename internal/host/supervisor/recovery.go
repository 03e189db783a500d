//go:build linux

package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

// recoverJournal kills what an earlier supervisor left running, and ends its attempts as lost.
func recoverJournal(dir string) (j *journal.Journal, notices []string, err error) {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, every start counts as a reboot
	if j, err = journal.Open(filepath.Join(dir, journalName), strings.TrimSpace(string(boot))); err != nil {
		return nil, nil, err
	}
	if j.Damage != nil {
		notices = append(notices, j.Damage.Error()+"; jobs that it no longer lists will end as lost")
	}
	left := j.Holdings()
	if err := errors.Join(contain.Site{Tag: left.Tag, Cgroups: left.Cgroups}.Sweep(patience), removeSpool(left.Spool)); err != nil {
		notices = append(notices, "cannot clean up after the last supervisor: "+err.Error())
	}
	count := 0
	for _, a := range j.Attempts() {
		if end, _ := j.Find(a); end == nil {
			count++
			if err := j.End(lost(a)); err != nil {
				return nil, nil, err
			}
		}
	}
	if count > 0 {
		notices = append(notices, "the last supervisor, or the machine, went down with "+textui.Count(count, "job"))
	}
	return j, notices, nil
}

func lost(a agentproto.Attempt) agentproto.Finished {
	return agentproto.Finished{
		Attempt: a, Ending: agentproto.Lost, ExitCode: killedCode, Ended: time.Now(),
		Reason: agentproto.ReasonZombie, Message: "the job was lost when its host or supervisor went down",
	}
}
