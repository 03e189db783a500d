package lsfimport

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestProfilesAndRanges(t *testing.T) {
	cfg, notes := importFiles(t, map[string]string{
		"lsf.conf":   "LSF_UNIT_FOR_LIMITS=GB\n",
		"lsb.params": "Begin Parameters\nDEFAULT_APPLICATION=sim\nEnd Parameters\n",
		"lsb.queues": "Begin Queue\nQUEUE_NAME=q\nRESRSV_LIMIT=[mem=1, 8] [vcs=2] junk\nJOB_STARTER=sh -c \"%USRCMD\"\nEnd Queue\n",
		"lsb.applications": "Begin Application\nNAME=sim\nRES_REQ=rusage[vcs=1]\nRUNLIMIT=1:30\nMEMLIMIT=2\nTASKLIMIT=4\n" +
			"JOB_STARTER=box\nCHKPNT_DIR=/c\nEnd Application\nBegin Application\nDESCRIPTION=nameless\nEnd Application\n",
	})
	profiles := []sched.Application{{Name: "sim", Default: true, Requirement: "rusage[vcs=1]", DefaultRunLimit: 90 * time.Minute, MaxJobSlots: 4}}
	ranges := []sched.UsageRange{{Resource: "mem", Min: resmgr.Int(1024), Max: resmgr.Int(8192)}, {Resource: "vcs", Max: resmgr.Int(2)}}
	rest := config.Application{JobStarter: "box", MemoryLimit: config.Bound[int64]{Default: 2 << 30}}
	if d := cmp.Diff(profiles, cfg.Sched.Applications) + cmp.Diff(ranges, cfg.Sched.Queues[0].UsageRanges) + cmp.Diff(rest, cfg.Applications["sim"]) +
		cmp.Diff(`sh -c "%USRCMD"`, cfg.Queues["q"].JobStarter); d != "" {
		t.Error(d)
	}
	for _, want := range []string{`left out "junk"`, "does not checkpoint", "it needs a name"} {
		noteWith(t, notes, want)
	}
}
