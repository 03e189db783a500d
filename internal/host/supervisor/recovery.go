//go:build linux

package supervisor

import (
	"errors"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
)

// sweepPatience is how long a supervisor that starts waits for the processes that the last one left to die.
const sweepPatience = 10 * time.Second

// recoverJournal kills what an earlier launcher left running, and ends its attempts as lost. It leaves alone
// the jobs that can be adopted.
func recoverJournal(dir string, rig Rig) (j *journal.Journal, notices []string, err error) {
	if j, err = journal.OpenOn(rig.Disk, filepath.Join(dir, journalName), rig.BootID()); err != nil {
		return nil, nil, err
	}
	if j.Damage != nil {
		notices = append(notices, j.Damage.Error()+"; jobs that it no longer lists will end as lost")
	}
	left, adoptable := j.Holdings(), map[agentproto.Attempt]bool{}
	for _, entry := range j.Entries() {
		left.Spool = "" // it holds their scripts
		if !entry.Task {
			adoptable[entry.Start.Attempt] = true
		}
	}
	if err := errors.Join(contain.Site{Tag: left.Tag, Cgroups: left.Cgroups}.Sweep(sweepPatience), removeSpool(left.Spool)); err != nil {
		notices = append(notices, "cannot clean up after the last supervisor: "+err.Error())
	}
	count := 0
	for _, a := range j.Attempts() {
		if end, _ := j.Find(a); end == nil && !adoptable[a] {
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

// adoptJobs takes over the jobs that an embedded supervisor has left.
func (s *supervisor) adoptJobs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := s.journal.Entries()
	if len(entries) > 0 {
		s.spool.dir = s.journal.Holdings().Spool
	}
	// Of two with the same attempt, the later one is current.
	slices.SortFunc(entries, func(a, b journal.Entry) int { return b.Arrived.Compare(a.Arrived) })
	for _, entry := range entries {
		s.adoptJob(entry)
	}
	for j := range s.everyJob {
		s.run(j)
	}
}

func (s *supervisor) adoptJob(entry journal.Entry) {
	j := s.newJob(entry)
	j.Progress = s.journal.Progress(entry.Name)
	j.Home, j.WorkDir = j.Place.Home, j.Place.WorkDir
	j.dropOldControl()
	s.devices.restore(j)
	s.spool.restore(j)
	end, known := s.journal.Find(j.Attempt)
	if entry.Task || !known || end != nil || s.jobs[j.Attempt] != nil {
		s.unreported[j], j.abandoned = true, true
		j.terminate(verdict{Ending: agentproto.Killed}, syscall.SIGKILL)
		return
	}
	s.jobs[j.Attempt] = j
	if j.Setting.Stdout != "" {
		j.files.Store(&files{stdoutPath: j.Setting.Stdout, stderrPath: j.Setting.Stderr})
	}
	switch {
	case !s.journal.Complete(): // it may lack a step that has run
		j.terminate(verdict{agentproto.Lost, agentproto.ReasonZombie, lost(j.Attempt).Message}, syscall.SIGKILL)
	case j.Interactive:
		j.terminate(clientGone, syscall.SIGKILL)
	}
}
