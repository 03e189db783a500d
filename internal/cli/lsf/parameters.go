package lsf

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// parameter is a fact about the cluster under the name that LSF gives it.
type parameter struct{ key, value string }

func yesOrNo(b bool) string {
	if b {
		return "Y"
	}
	return "N"
}

// clusterSettings is lsf.conf.
func clusterSettings(info wire.Cluster, confDir string) []parameter {
	return []parameter{
		{"LSF_ENVDIR", confDir},
		{"LSF_CONFDIR", confDir},
		{"LSB_CONFDIR", filepath.Join(confDir, "lsbatch")},
		{"LSB_SHAREDIR", filepath.Join(confDir, "work")},
		{"LSF_UNIT_FOR_LIMITS", cmp.Or(info.MemoryUnit, "MB")},
		{"LSB_JOB_MEMLIMIT", "Y"},
		{"LSB_BSUB_PARSE_SCRIPT", "Y"},
		{"RESOURCE_RESERVE_PER_TASK", yesOrNo(info.Config.ReservePerSlot)},
	}
}

// batchParameters is lsb.params.
func batchParameters(info wire.Cluster) []parameter {
	return []parameter{
		{"DEFAULT_QUEUE", info.DefaultQueue},
		{"RESOURCE_RESERVE_PER_TASK", yesOrNo(info.Config.ReservePerSlot)},
		{"MAX_JOB_ARRAY_SIZE", strconv.Itoa(sched.MaxArraySize)},
		{"CLEAN_PERIOD", strconv.Itoa(seconds(info.CleanPeriod))},
		{"ABS_RUNLIMIT", "Y"},
	}
}

func (c *call) printParameters(parameters []parameter) {
	for _, p := range parameters {
		c.printf("    %s = %s", p.key, p.value)
	}
}

// confDir finds the files that Link wrote: by $LSF_ENVDIR, or else beside this command's link.
func (c *call) confDir() string {
	if dir := os.Getenv("LSF_ENVDIR"); dir != "" {
		return dir
	}
	link, _ := exec.LookPath(os.Args[0]) // failing that, the working directory is as good a guess as any
	dir, _ := filepath.Abs(filepath.Dir(link))
	return filepath.Join(dir, confDirName)
}

// describe returns the cluster's parameters, for a command without arguments.
func (c *call) describe() (wire.Cluster, error) {
	if err := c.atMost(0); err != nil {
		return wire.Cluster{}, err
	}
	return c.clusterInfo()
}

func showParameters(c *call) error {
	info, err := c.describe()
	if err != nil {
		return err
	}
	if c.options.has("a", "l") {
		c.printParameters(append(batchParameters(info), shareParameters(info.Config)...))
		return nil
	}
	c.printSettings("Default Queues", info.DefaultQueue, "Scheduling Policy", string(cmp.Or(info.Config.Policy, sched.Easy)),
		"Job Dispatch Interval", "0 seconds")
	return nil
}
