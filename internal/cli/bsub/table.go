// Package bsub reads LSF's submission options, from a command line and from a script's #BSUB lines.
package bsub

import "slices"

// Option is one row of the option table.
type Option struct {
	// Name includes the dash. Value names the argument, and is empty for an option without one.
	Name, Value string
	Help        string
	// Ignored marks an option that draws a warning, because XCE does not do what it asks.
	Ignored bool

	// fields are those of wire.Submission that it sets. Options with the same first field override each other.
	fields []string
	apply  func(r *Request, value string) error
	// wordy lets a plain word follow the name without a blank, as in -qshort.
	wordy bool
	// refused marks an option that describes the job itself, so that ignoring it would submit something else.
	refused bool
}

// Options lists the options that are accepted, in the order of the help.
func Options() []Option {
	return slices.DeleteFunc(slices.Concat(actedOn, rare, notActedOn), func(o Option) bool { return o.refused })
}

func lookup(name string) *Option {
	for _, table := range [][]Option{actedOn, rare, notActedOn} {
		for i := range table {
			if table[i].Name == name {
				return &table[i]
			}
		}
	}
	return nil
}

// key is the same for options that override each other.
func (o *Option) key() string {
	if len(o.fields) > 0 {
		return o.fields[0]
	}
	return o.Name
}

var actedOn = []Option{
	{Name: "-J", Value: "NAME", Help: `job name; "name[1-100:2,200]%10" is an array, 10 at a time`, fields: []string{"Name"}, wordy: true, apply: setName},
	{Name: "-Jd", Value: "TEXT", Help: "job description", fields: []string{"Description"},
		apply: func(r *Request, v string) error { r.Description = v; return nil }},
	{Name: "-q", Value: "QUEUE", Help: "queue; of several, the first that accepts the job", fields: []string{"Queue"}, wordy: true, apply: setQueues},
	{Name: "-P", Value: "PROJECT", Help: "project", fields: []string{"Project"}, wordy: true,
		apply: func(r *Request, v string) error { r.Project = v; return nil }},
	{Name: "-G", Value: "GROUP", Help: "user group whose fair share the job counts toward", fields: []string{"UserGroup"}, wordy: true,
		apply: func(r *Request, v string) error { r.UserGroup = v; return nil }},
	{Name: "-g", Value: "GROUP", Help: "job group, such as /chip/regress, whose limits hold for the job", fields: []string{"Labels.JobGroup"},
		apply: func(r *Request, v string) error { r.Labels.JobGroup = v; return nil }},
	{Name: "-a", Value: "HOOKS", Help: `the site's optional esub scripts, such as "fluent mpi(intel,4)"`, fields: []string{"Hooks"},
		apply: func(r *Request, v string) error { r.Hooks = v; return nil }},
	{Name: "-app", Value: "NAME", Help: "application profile", fields: []string{"Labels.Application"},
		apply: func(r *Request, v string) error { r.Labels.Application = v; return nil }},
	{Name: "-n", Value: "MIN[,MAX]", Help: "slots", fields: []string{"Slots", "MaxSlots"}, apply: setSlots},
	{Name: "-nnodes", Value: "N", Help: "whole hosts", fields: []string{"Nodes"}, apply: setNodes},
	{Name: "-R", Value: "REQUIREMENT", Help: `resource requirement, such as "select[bigmem] rusage[mem=4GB]"; may repeat`,
		fields: []string{"Requirements"}, wordy: true, apply: addRequirement},
	{Name: "-gpu", Value: "num=N[/task]", Help: "GPUs on each host or for each slot; also :gmodel=, :gmem=, :mode=, :j_exclusive=", fields: []string{"GPUs"}, apply: setGPUs},
	{Name: "-m", Value: "HOSTS", Help: `hosts and host groups to run on; "h1+2 others" prefers h1`, fields: []string{"Hosts"}, apply: setHosts},
	{Name: "-U", Value: "ID", Help: "advance reservation to run in", fields: []string{"Reservation"},
		apply: func(r *Request, v string) error { r.Reservation = v; return nil }},
	{Name: "-x", Help: "share no host with another job", fields: []string{"Exclusive"},
		apply: func(r *Request, _ string) error { r.Exclusive = true; return nil }},
	{Name: "-W", Value: "[H:]M", Help: "run time limit", fields: []string{"RunLimit"},
		apply: func(r *Request, v string) (err error) { r.RunLimit, err = parseLimit(v); return err }},
	{Name: "-c", Value: "[H:]M", Help: "CPU time limit", fields: []string{"CPULimit"},
		apply: func(r *Request, v string) (err error) { r.CPULimit, err = parseLimit(v); return err }},
	{Name: "-M", Value: "SIZE", Help: "memory limit of the whole job, such as 512 or 4GB", fields: []string{"MemoryLimit"}, apply: setMemoryLimit},
	{Name: "-w", Value: "CONDITION", Help: `dependency, such as "done(12) && ended(build)"`, fields: []string{"Dependency"}, apply: setDependency},
	{Name: "-b", Value: "TIME", Help: "earliest start, as [[[year:]month:]day:]hour:minute", fields: []string{"Begin"},
		apply: func(r *Request, v string) (err error) { r.Begin, err = ParseMoment(v, r.now); return err }},
	{Name: "-t", Value: "TIME", Help: "deadline, at which the job is killed", fields: []string{"Deadline"},
		apply: func(r *Request, v string) (err error) { r.Deadline, err = ParseMoment(v, r.now); return err }},
	{Name: "-sp", Value: "N", Help: "priority within the queue; higher goes first", fields: []string{"Priority"},
		apply: func(r *Request, v string) (err error) { r.Priority, err = parseCount(v); return err }},
	{Name: "-H", Help: "hold the job until it is resumed", fields: []string{"Held"},
		apply: func(r *Request, _ string) error { r.Held = true; return nil }},
	{Name: "-r", Help: "run again if the host is lost", fields: []string{"Rerunnable"},
		apply: func(r *Request, _ string) error { r.Rerunnable = true; return nil }},
	{Name: "-rn", Help: "undo -r", fields: []string{"Rerunnable"},
		apply: func(r *Request, _ string) error { r.Rerunnable = false; return nil }},

	{Name: "-o", Value: "FILE", Help: "append output to FILE; %J is the job's id and %I its array index", fields: []string{"Stdout", "TruncateStdout"},
		apply: func(r *Request, v string) error { r.Stdout = v; return nil }},
	{Name: "-oo", Value: "FILE", Help: "overwrite FILE with the output", fields: []string{"Stdout", "TruncateStdout"},
		apply: func(r *Request, v string) error { r.Stdout, r.TruncateStdout = v, true; return nil }},
	{Name: "-e", Value: "FILE", Help: "append errors to FILE, and not to the output", fields: []string{"Stderr", "TruncateStderr"},
		apply: func(r *Request, v string) error { r.Stderr = v; return nil }},
	{Name: "-eo", Value: "FILE", Help: "overwrite FILE with the errors", fields: []string{"Stderr", "TruncateStderr"},
		apply: func(r *Request, v string) error { r.Stderr, r.TruncateStderr = v, true; return nil }},
	{Name: "-i", Value: "FILE", Help: "read input from FILE", fields: []string{"Stdin"}, apply: setInput},
	{Name: "-is", Value: "FILE", Help: "the same as -i", fields: []string{"Stdin"}, apply: setInput},
	{Name: "-cwd", Value: "DIR", Help: "working directory", fields: []string{"Dir"},
		apply: func(r *Request, v string) error { r.Dir = v; return nil }},
	{Name: "-env", Value: "LIST", Help: `environment: "all", "none", or a list such as "all, ~SECRET, MODE=fast"`, fields: []string{"Env"},
		apply: func(r *Request, v string) (err error) { r.env, err = parseEnvRule(v); return err }},
	{Name: "-L", Value: "SHELL", Help: "start from the login environment of SHELL", fields: []string{"LoginShell"},
		apply: func(r *Request, v string) error { r.LoginShell = v; return nil }},
	{Name: "-E", Value: "COMMAND", Help: "run COMMAND before the job; if it fails, the job waits again", fields: []string{"PreExec"},
		apply: func(r *Request, v string) error { r.PreExec = v; return nil }},
	{Name: "-Ep", Value: "COMMAND", Help: "run COMMAND after the job", fields: []string{"PostExec"},
		apply: func(r *Request, v string) error { r.PostExec = v; return nil }},

	{Name: "-K", Help: "wait for the job, and exit with its code",
		apply: func(r *Request, _ string) error { r.Wait = true; return nil }},
	{Name: "-I", Help: "interactive: join the job's input and output to this command's", apply: setInteractive},
	{Name: "-Ip", Help: "interactive, with a terminal", apply: setTerminal},
	{Name: "-Is", Help: "the same as -Ip", apply: setTerminal},
	{Name: "-IS", Help: "the same as -I", apply: setInteractive},
	{Name: "-ISp", Help: "the same as -Ip", apply: setTerminal},
	{Name: "-ISs", Help: "the same as -Ip", apply: setTerminal},
}

const (
	systemsMgmt  = "CSM setting"
	checkpoint   = "checkpoint and migration"
	fileTransfer = "file transfer"
)

var notActedOn = []Option{
	{Name: "-notify", Value: "EVENTS", Help: "notification", Ignored: true},
	{Name: "-sla", Value: "CLASS", Help: "service class", Ignored: true},
	{Name: "-Lp", Value: "PROJECT", Help: "licence project", Ignored: true},
	{Name: "-s", Value: "SIGNAL", Help: "signal when a run window closes", Ignored: true},
	{Name: "-ti", Help: "ending a job whose dependency is impossible", Ignored: true},
	{Name: "-ptl", Value: "[H:]M", Help: "pending time limit", Ignored: true},
	{Name: "-eptl", Value: "[H:]M", Help: "pending time limit", Ignored: true},
	{Name: "-hl", Help: "per-host memory limit", Ignored: true},
	{Name: "-k", Value: "DIR", Help: checkpoint, Ignored: true},
	{Name: "-mig", Value: "MINUTES", Help: checkpoint, Ignored: true},
	{Name: "-f", Value: "COPY", Help: fileTransfer, Ignored: true},
	{Name: "-data", Value: "FILES", Help: fileTransfer, Ignored: true},
	{Name: "-datachk", Help: fileTransfer, Ignored: true},
	{Name: "-datagrp", Value: "GROUP", Help: fileTransfer, Ignored: true},
	{Name: "-stage", Value: "SPEC", Help: fileTransfer, Ignored: true},
	{Name: "-Zs", Help: fileTransfer, Ignored: true},
	{Name: "-ar", Help: "resizing", Ignored: true},
	{Name: "-rnc", Value: "COMMAND", Help: "resizing", Ignored: true},
	{Name: "-clusters", Value: "NAMES", Help: "other clusters", Ignored: true},
	{Name: "-rcacct", Value: "NAME", Help: "cloud account", Ignored: true},
	{Name: "-ext", Value: "SPEC", Help: "external scheduler", Ignored: true},
	{Name: "-extsched", Value: "SPEC", Help: "external scheduler", Ignored: true},
	{Name: "-hostfile", Value: "FILE", Help: "placement", Ignored: true},
	{Name: "-jobaff", Value: "SPEC", Help: "placement", Ignored: true},
	{Name: "-network", Value: "SPEC", Help: "placement", Ignored: true},
	{Name: "-freq", Value: "HZ", Help: "CPU frequency", Ignored: true},
	{Name: "-XF", Help: "X11 forwarding", Ignored: true},
	{Name: "-IX", Help: "X11 forwarding", Ignored: true, apply: setInteractive},
	{Name: "-tty", Help: "copying an interactive job's output", Ignored: true},
	{Name: "-alloc_flags", Value: "FLAGS", Help: systemsMgmt, Ignored: true},
	{Name: "-cn_cu", Value: "SPEC", Help: systemsMgmt, Ignored: true},
	{Name: "-cn_mem", Value: "SIZE", Help: systemsMgmt, Ignored: true},
	{Name: "-core_isolation", Value: "N", Help: systemsMgmt, Ignored: true},
	{Name: "-csm", Value: "y|n", Help: systemsMgmt, Ignored: true},
	{Name: "-jsm", Value: "y|n|d", Help: systemsMgmt, Ignored: true},
	{Name: "-ln_mem", Value: "SIZE", Help: systemsMgmt, Ignored: true},
	{Name: "-ln_slots", Value: "N", Help: systemsMgmt, Ignored: true},
	{Name: "-smt", Value: "N", Help: systemsMgmt, Ignored: true},
	{Name: "-step_cgroup", Value: "y|n", Help: systemsMgmt, Ignored: true},

	{Name: "-pack", Value: "FILE", refused: true},
	{Name: "-json", Value: "FILE", refused: true},
	{Name: "-yaml", Value: "FILE", refused: true},
	{Name: "-jsdl", Value: "FILE", refused: true},
	{Name: "-jsdl_strict", Value: "FILE", refused: true},
}
