package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func launchTasks(c *call) (err error) {
	if c.options, c.args, err = parseOptions("n no-shell z: u:", c.args, false); err != nil {
		return err
	}
	if len(c.args) == 0 {
		return usagef("expected a command")
	}
	job, err := c.ownJob()
	if err != nil {
		return err
	}
	hosts, words, err := c.taskHosts(job)
	if err != nil {
		return err
	}
	for _, host := range hosts { // checked first, so that a bad list starts nothing
		if !holds(job, host) {
			return fmt.Errorf("host %s is not in the allocation of job %s", host, job.Ref())
		}
	}
	task := wire.Task{Job: job.Ref(), Command: bsub.ShellLine(words), Env: os.Environ()}
	if c.options.has("no-shell") {
		task.Command = strings.Join(view.All(words, textui.ShellQuote), " ")
	}
	if task.Dir, err = os.Getwd(); err != nil {
		return err
	}
	return c.runTasks(task, hosts)
}

// ownJob returns the job that this process is part of.
func (c *call) ownJob() (wire.Job, error) {
	id, err := strconv.ParseInt(os.Getenv("LSB_JOBID"), 10, 64)
	if err != nil {
		return wire.Job{}, errors.New("LSB_JOBID is not set: blaunch works only inside a job")
	}
	index, _ := strconv.Atoi(os.Getenv("LSB_JOBINDEX")) // unset means 0
	if err := c.connect(); err != nil {
		return wire.Job{}, err
	}
	return c.cluster.Job(c.ctx, sched.JobRef{ID: id, Index: index})
}

func holds(job wire.Job, host string) bool {
	return slices.ContainsFunc(job.Allocation.Hosts, func(p sched.Placement) bool { return p.Host == host })
}

// taskHosts returns a host for each task, and the command. If no host is named, there is a task for each slot.
func (c *call) taskHosts(job wire.Job) (hosts, words []string, err error) {
	switch {
	case c.options.has("z"):
		hosts = strings.Fields(c.options["z"])
	case c.options.has("u"):
		if hosts, err = readHostFile(c.options["u"]); err != nil {
			return nil, nil, err
		}
	case len(c.args) > 1 && (holds(job, c.args[0]) || !isCommand(c.args[0])):
		return c.args[:1], c.args[1:], nil
	default:
		for _, p := range job.Allocation.Hosts {
			hosts = append(hosts, slices.Repeat([]string{p.Host}, p.Slots)...)
		}
	}
	const maxTasks = 4096
	if len(hosts) == 0 || len(hosts) > maxTasks {
		return nil, nil, fmt.Errorf("%d tasks are asked for: expected 1 to %d", len(hosts), maxTasks)
	}
	return hosts, c.args, nil
}

func isCommand(word string) bool {
	_, err := exec.LookPath(word)
	return err == nil || strings.ContainsAny(word, "/= ") || isSet("BASH_FUNC_"+word+"%%")
}

func readHostFile(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	var hosts []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		hosts = append(hosts, strings.Fields(line)...)
	}
	return hosts, err
}

// runTasks runs all tasks at once and ends as the first that failed did. Only the first reads stdin.
func (c *call) runTasks(task wire.Task, hosts []string) error {
	var writing sync.Mutex
	var tasks sync.WaitGroup
	outcomes := make([]error, len(hosts))
	for i, host := range hosts {
		stdio := client.Stdio{Stdout: lockedWriter{&writing, c.Stdout}, Stderr: lockedWriter{&writing, c.Stderr}}
		if i == 0 && !c.options.has("n") {
			stdio.Stdin = c.Stdin
		}
		task := task
		task.Host, task.Env = host, withTaskID(task.Env, i+1)
		tasks.Go(func() {
			if code, err := c.cluster.Launch(c.ctx, task, stdio); err != nil {
				outcomes[i] = fmt.Errorf("task on %s: %w", host, err)
			} else if code != 0 {
				outcomes[i] = cliutil.Exit(code)
			}
		})
	}
	tasks.Wait()
	return cmp.Or(outcomes...)
}

func withTaskID(env []string, id int) []string {
	const prefix = "LSF_PM_TASKID="
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	return append(others, prefix+strconv.Itoa(id))
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
