package elastic

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// pidFile names the process of a command for as long as that runs, so that the next controller on this machine can
// kill one that this controller has left behind.
type pidFile string

func (f pidFile) write(pid int) {
	_ = os.WriteFile(string(f), []byte(identify(pid)), 0o600) // the command is of use without it
}

func (f pidFile) remove() { os.Remove(string(f)) }

// kill ends the command and its process group, unless it has returned. What it left running then may be the worker.
func (f pidFile) kill() {
	written, _ := os.ReadFile(string(f)) // there is usually none
	number, _, _ := strings.Cut(string(written), " ")
	pid, _ := strconv.Atoi(number) // 0 if it is no number
	if pid > 1 && identify(pid) == string(written) {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // it may just have ended
	}
	f.remove()
}

// identify tells a live process from every other that has had or will have its number. It is empty if there is none.
func identify(pid int) string {
	// These count from after the program's name, which may have spaces.
	const stateField, startTimeField = 0, 19
	number := strconv.Itoa(pid)
	stat, _ := os.ReadFile("/proc/" + number + "/stat") // it then has no fields
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || len(fields) <= startTimeField || fields[stateField] == "Z" {
		return ""
	}
	return number + " " + fields[startTimeField] + " " + string(boot)
}
