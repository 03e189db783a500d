package lsf

import (
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// forceJob is brun. Its -b and -c always hold: a job starts from its beginning, and takes free slots first.
func forceJob(c *call) error {
	if len(c.args) != 1 || strings.TrimSpace(c.options["m"]) == "" {
		return usagef("expected hosts, with -m, and one job's id")
	}
	refs, err := usercmd.ParseRefs(c.args)
	if err != nil {
		return usageError{err}
	}
	if len(refs) != 1 {
		return usagef("expected one job or array element")
	}
	start := wire.ForcedStart{Unsuspendable: c.options.has("f")}
	for word := range strings.FieldsSeq(c.options["m"]) {
		host, count, counted := strings.Cut(word, "#")
		slots, err := strconv.Atoi(count)
		if counted && (err != nil || slots < 1) {
			return usagef("-m %s: expected HOST or HOST#SLOTS", word)
		}
		start.Hosts = append(start.Hosts, sched.Placement{Host: host, Slots: slots})
	}
	if err := c.connect(); err != nil {
		return err
	}
	if err := c.cluster.Force(c.ctx, refs[0], start); err != nil {
		c.complainAbout(refs[0], err)
		return failed
	}
	c.printf("Job <%s> is being forced to run.", refs[0])
	return nil
}
