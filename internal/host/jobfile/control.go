package jobfile

import (
	"slices"
	"strconv"
	"strings"
)

// Target is the program that a job control's command is to act on.
type Target struct {
	PIDs, Groups []int
	// Reasons is why it is suspended, and ID is its name for an Executor.
	Reasons int
	ID      string
}

// ControlEnvironment returns a job's environment with the variables that describe t.
func ControlEnvironment(env []string, t Target) []string {
	for _, v := range []variable{
		{"LSB_JOBPIDS", joinNumbers(t.PIDs)},
		{"LSB_JOBPGIDS", joinNumbers(t.Groups)},
		{"LSB_SUSP_REASONS", strconv.Itoa(t.Reasons)},
		{"LSB_SUSP_SUBREASONS", "0"},
		{"XCE_PROGRAM_ID", t.ID},
	} {
		env = slices.DeleteFunc(env, func(entry string) bool { return named(entry, v.name) })
		env = append(env, v.name+"="+v.value)
	}
	return env
}

func joinNumbers(numbers []int) string {
	words := make([]string, len(numbers))
	for i, n := range numbers {
		words[i] = strconv.Itoa(n)
	}
	return strings.Join(words, " ")
}
