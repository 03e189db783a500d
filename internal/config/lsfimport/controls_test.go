package lsfimport

import (
	"testing"

	"github.com/myxce/xce/internal/config"
)

func TestJobControls(t *testing.T) {
	for text, want := range map[string]config.ControlsEntry{
		"SUSPEND[SIGTSTP] RESUME [ 18 ]":                 {Suspend: "SIGTSTP", Resume: "18"},
		"TERMINATE[[ -e x ] && kill $LSB_JOBPIDS]":       {Terminate: "[ -e x ] && kill $LSB_JOBPIDS"},
		"SUSPEND[CHKPNT] TERMINATE[SIGUSR1]":             {Terminate: "SIGUSR1"},
		"SUSPEND[brequeue $LSB_JOBID] TERMINATE[SIGHUP]": {Terminate: "SIGHUP"},
		"RESUME[SIGCONT] SUSPEND[oops":                   {Resume: "SIGCONT"},
		"PAUSE[SIGSTOP]":                                 {},
	} {
		var q config.QueueEntry
		new(importer).jobControls(&q, &setting{key: "JOB_CONTROLS", value: text})
		if q.JobControls != want {
			t.Errorf("%s gives %+v, want %+v", text, q.JobControls, want)
		}
	}
}
