package controller

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

// modifiable lists the fields of wire.Submission that may change, and says whether they may once the job runs.
// A host is told a job's limits and files once, when it starts the job.
var modifiable = map[string]bool{
	"Name": true, "Description": true, "Queue": true, "Project": true, "UserGroup": true,
	"Priority": true, "Rerunnable": true, "Throttle": true,

	"Command": false, "Script": false, "Dir": false, "LoginShell": false, "PreExec": false, "PostExec": false,
	"Stdin": false, "Stdout": false, "Stderr": false, "TruncateStdout": false, "TruncateStderr": false, "NoReport": false,
	"Slots": false, "MaxSlots": false, "Requirements": false, "Hosts": false, "Exclusive": false, "Dependency": false,
	"Begin": false, "Deadline": false, "RunLimit": false, "CPULimit": false, "MemoryLimit": false,
}

// runAsOwner lists the fields that decide what is run, read or written with the owner's rights.
var runAsOwner = []string{"Command", "Script", "Dir", "LoginShell", "PreExec", "PostExec", "Stdin", "Stdout", "Stderr"}

func (t *term) modify(ctx context.Context, c call) (reply rpc.Reply, err error) {
	if err := t.checkTrusted(c.who); err != nil {
		return reply, err
	}
	if len(c.Fields) == 0 {
		return reply, wire.ErrInvalid.Errorf("nothing to modify")
	}
	err = t.store.Modify(ctx, t.request(c.who, ""), c.Job.ID, func(spec *state.Spec, started bool) (err error) {
		spec.Submission = asSubmitted(*spec)
		from, to := reflect.ValueOf(given(c.Submission)), reflect.ValueOf(&spec.Submission).Elem()
		for _, field := range c.Fields {
			if err := checkModifiable(field, c.who, spec, started); err != nil {
				return err
			}
			to.FieldByName(field).Set(from.FieldByName(field))
		}
		reply.Warnings, err = t.admit(spec)
		return err
	})
	return reply, err
}

func checkModifiable(field string, who caller, spec *state.Spec, started bool) error {
	whileRunning, known := modifiable[field]
	switch {
	case !known:
		return wire.ErrInvalid.Errorf("a job's %.40q cannot be modified", field)
	case started && !whileRunning && len(spec.Submission.Array) == 0:
		return wire.ErrState.Errorf("the job has started, so its %s can no longer be modified", inWords(field))
	case slices.Contains(runAsOwner, field) && who.User != spec.User.Name && !ownsController(who.UID):
		return wire.ErrDenied.Errorf("permission denied: only %s may modify this job's %s", spec.User.Name, inWords(field))
	}
	return nil
}

var wordStart = regexp.MustCompile(`\B[A-Z][a-z]`)

// inWords turns a field's name, such as RunLimit, into "run limit".
func inWords(field string) string { return strings.ToLower(wordStart.ReplaceAllString(field, " $0")) }
