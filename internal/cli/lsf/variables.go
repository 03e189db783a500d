package lsf

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unheeded lists LSF's variables that would change what a command does, and that XCE does not act on.
var unheeded = []struct {
	variable string
	commands []string
	// harmless is the value that asks for what XCE does anyway.
	harmless string
}{
	{"LSB_BSUB_PARSE_SCRIPT", []string{"bsub"}, "Y"},
	{"LSB_ESUB_METHOD", []string{"bsub", "bmod"}, ""},
	{"LSB_BSUB_ERR_RETRY", []string{"bsub"}, ""},
	{"LSB_JOB_STARTER", []string{"bsub"}, ""},
	{"LSB_CONTAINER_IMAGE", []string{"bsub"}, ""},
	{"LSB_UNIXGROUP", []string{"bsub"}, ""},
	{"LSB_TASK_GEOMETRY", []string{"bsub", "blaunch"}, ""},
	{"LSB_PJL_TASK_GEOMETRY", []string{"bsub", "blaunch"}, ""},
	{"LSB_ECHKPNT_METHOD", []string{"bsub"}, ""},
	{"LSF_NIOS_PEND_TIMEOUT", []string{"bsub"}, ""},
	{"LSF_NIOS_DIE_CMD", []string{"bsub"}, ""},
	{"LSB_DJOB_ENV_SCRIPT", []string{"blaunch"}, ""},
	{"LSB_DISPLAY_YEAR", []string{"bjobs", "bhist", "bacct"}, "N"},
	{"LSB_SHORT_HOSTLIST", []string{"bjobs", "bhist"}, "0"},
	{"LSB_UNIT_FOR_JOBS_DISPLAY", []string{"bjobs"}, ""},
	{"LSB_BHIST_HOURS", []string{"bhist"}, ""},
}

// warnOfVariables comes after the command's output, since some clients read both streams as one.
func (c *call) warnOfVariables() {
	var names []string
	for _, u := range unheeded {
		if !slices.Contains(u.commands, c.Name) {
			continue
		}
		if value := os.Getenv(u.variable); value != "" && !strings.EqualFold(value, u.harmless) {
			names = append(names, "$"+u.variable)
		}
	}
	if len(names) > 0 {
		c.Warn("ignoring " + strings.Join(names, ", "))
	}
}

// isSet is LSF's test of its BSUB_ variables, whose values do not matter.
func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}

// patienceOfTries turns LSB_NTRIES, a number of tries to reach the cluster, into a time.
func patienceOfTries() (patience time.Duration, set bool) {
	const pause = 10 * time.Second
	tries, err := strconv.ParseUint(os.Getenv("LSB_NTRIES"), 10, 24)
	return time.Duration(tries) * pause, err == nil && tries > 0
}
