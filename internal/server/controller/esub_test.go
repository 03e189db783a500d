package controller

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/wire"
)

func TestNoRequestGetsRoundAMandatoryScript(t *testing.T) {
	dir, err := os.MkdirTemp("", "esub-")
	must(t, err)
	defer os.RemoveAll(dir)
	must(t, os.Chmod(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "esub.site"), []byte(`. "$LSB_SUB_PARM_FILE"
[ -n "$LSB_SUB_PROJECT_NAME" ] || { echo "$LSF_INVOKE_CMD: name a project" >&2; exit "$LSB_SUB_ABORT_VALUE"; }
echo LSB_SUB_QUEUE=billed >"$LSB_SUB_MODIFY_FILE"
`), 0o755))
	h := startHarness(t, t.TempDir(), "queues: [{name: free}, {name: billed}]\nesub: {mandatory: [site], dir: "+dir+"}")
	job := h.submit(wire.Submission{Project: "p", Queue: "free"})
	_, submitted := h.client.Submit(t.Context(), wire.Submission{Command: "true", Env: []string{"LSB_SUB_PROJECT_NAME=p", "LSB_ESUB_METHOD="}})
	for want, err := range map[string]error{
		"bsub: name a project": submitted,
		"bmod: name a project": h.modify(job, wire.Submission{}, "Project"),
		`in queue "billed"`:    h.modify(job, wire.Submission{Queue: "free"}, "Queue"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	must(t, h.modify(job, wire.Submission{Queue: "free", Project: "q"}, "Queue", "Project"))
	expect(t, "the job", h.job(job).Queue+" "+h.job(job).Project, "billed q")
}

func TestHooksOnlyWarnWhereThereAreNone(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	receipt, err := h.client.Submit(t.Context(), wire.Submission{Command: "true", Hooks: "any/thing("})
	must(t, err)
	expect(t, "the warnings", strings.Join(receipt.Warnings, ";"), "ignoring -a (site hook): the cluster has none")
}
