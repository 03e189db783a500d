package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

const acctStatusDone = 64

type acctReader struct {
	trace *Trace
	names names
	use   map[string][]slotEvent
}

// slotEvent is a job taking slots on a host or, when negative, giving them back.
type slotEvent struct {
	at    time.Duration
	slots int
}

func readAcct(text *lines, trace *Trace) error {
	r := acctReader{trace: trace, names: names{}, use: map[string][]slotEvent{}}
	var (
		record []byte
		fault  error
	)
	for fault == nil {
		record, fault = nextAcctRecord(text, record[:0])
		if fault != nil || len(record) == 0 {
			break
		}
		fault = r.record(&acctFields{rest: record})
	}
	for _, name := range slices.Sorted(maps.Keys(r.use)) {
		trace.Hosts = append(trace.Hosts, Host{Name: name, Slots: peak(r.use[name])})
	}
	return text.finish(fault)
}

// nextAcctRecord appends the next record to record, or nothing at the end of the text.
// A record goes on past the end of its line while a string is open, as it may be in a command.
func nextAcctRecord(text *lines, record []byte) ([]byte, error) {
	for quotes := 0; ; {
		line, more := text.next()
		switch {
		case quotes > 0 && (!more || bytes.HasPrefix(line, []byte(`"JOB_FINISH" `))):
			return nil, errors.New("the record before this point is cut short: a quoted string never ends")
		case !more:
			return nil, nil
		case quotes == 0 && (len(line) == 0 || line[0] == '#'):
			continue
		case len(record)+len(line) > maxRecordBytes:
			return nil, fmt.Errorf("a record is longer than the limit of %d MB", maxRecordBytes>>20)
		}
		record = append(record, line...)
		quotes += bytes.Count(line, []byte(`"`))
		if quotes%2 == 0 {
			return record, nil
		}
		record = append(record, '\n')
	}
}

func (r *acctReader) record(f *acctFields) error {
	if f.rest[0] != '"' {
		return fmt.Errorf(`%.40q is not a record: one starts with its kind, such as "JOB_FINISH"`, f.rest)
	}
	if string(f.text("kind")) != "JOB_FINISH" {
		r.trace.Dropped["not a JOB_FINISH record"]++
		return nil
	}
	job, ran := r.parseJob(f)
	switch d := job.Detail; {
	case f.err != nil:
		return f.err
	case job.Submit <= 0:
		r.trace.Dropped["no submit time"]++
	case d.End < max(d.Start, job.Submit) || job.Run > seconds(maxRun):
		r.trace.Dropped["times out of order"]++
	default:
		r.trace.add(job)
		r.noteUse(ran, job)
	}
	return nil
}

// parseJob reads a JOB_FINISH record from its version on, and also returns where the job ran.
func (r *acctReader) parseJob(f *acctFields) (Job, []Host) {
	d := &Detail{}
	job := Job{Detail: d}
	f.skip(1)
	d.End = f.time("end time")
	job.ID = f.number("job id", 1e18)
	f.skip(2)
	job.Slots = max(1, int(f.number("slots", maxSlots)))
	job.Submit, d.Begin = f.time("submit time"), f.time("begin time")
	f.skip(1)
	d.Start = f.time("start time")
	job.User, job.Queue = r.names.intern(f.text("user")), r.names.intern(f.text("queue"))
	d.Requirement, d.Dependency = r.names.intern(f.text("requirement")), string(f.text("dependency"))
	f.skip(1)
	lava := f.hasPostExec()
	if lava {
		f.skip(1)
	}
	f.skip(6)
	for _, asked := range r.hosts(f, "asked hosts") {
		d.Hosts = append(d.Hosts, asked.Name)
	}
	ran := r.hosts(f, "execution hosts")
	r.parseOutcome(f, &job, lava)
	if d.Start > 0 {
		job.Run = d.End - d.Start
	}
	return job, ran
}

func (r *acctReader) parseOutcome(f *acctFields, job *Job, lava bool) {
	d := job.Detail
	d.Done = f.number("status", 1e18)&acctStatusDone != 0
	f.skip(1)
	d.Name = r.names.intern(f.text("job name"))
	f.skip(1)
	d.CPUTime = f.cpuTime() + f.cpuTime()
	f.skip(17 + 1)
	d.Project = r.names.intern(f.text("project"))
	d.ExitCode = exitCode(f.number("exit status", 1e18))
	f.skip(2)
	if !lava {
		f.skip(1)
	}
	job.Index = max(0, int(f.number("array index", 1<<31-1)))
	d.PeakMemory = peakMemory(*f)
	if f.err == nil && !lava {
		job.Limit = runLimit(*f)
	}
}

// peakMemory reads maxRMem, which is in KB. A record may lack it.
func peakMemory(f acctFields) int64 {
	if kb := f.number("peak memory", 1<<40); f.err == nil {
		return max(0, kb) << 10
	}
	return 0
}

// runLimit looks for the run limit that LSF 9 and later append. Records that lack it have no limit.
func runLimit(f acctFields) time.Duration {
	f.skip(23)
	f.skip(2 * f.count("submission extras"))
	f.skip(6 * f.count("usage per host"))
	if limit := f.time("run limit"); f.err == nil {
		return limit
	}
	return 0
}

// exitCode decodes a wait status as a shell does.
func exitCode(status int64) int {
	if signal := status & 0x7f; status > 0 && signal != 0 {
		return 128 + int(signal)
	}
	return int(max(0, status) >> 8 & 0xff)
}

// hosts reads a counted list, in which each name stands for one slot and "16*name" for 16.
func (r *acctReader) hosts(f *acctFields, what string) []Host {
	var hosts []Host
	for n := f.count(what); n > 0 && f.err == nil; n-- {
		name, slots := f.text(what), 1
		if times, rest, found := bytes.Cut(name, []byte("*")); found {
			if n, ok := parseWhole(times); ok && 0 < n && n <= maxSlots {
				name, slots = rest, int(n)
			}
		}
		if last := len(hosts) - 1; last >= 0 && hosts[last].Name == string(name) {
			hosts[last].Slots += slots
		} else if len(name) > 0 {
			hosts = append(hosts, Host{Name: r.names.intern(name), Slots: slots})
		}
	}
	return hosts
}

func (r *acctReader) noteUse(ran []Host, job Job) {
	d, listed := job.Detail, 0
	if d.Start == 0 {
		return
	}
	for _, host := range ran {
		listed += host.Slots
	}
	// A job that starts and ends within one second still held its slots for a moment.
	end := max(d.End, d.Start+1)
	for _, host := range ran {
		// Where the list accounts for fewer slots than the job had, each host takes its share of them.
		slots := max(host.Slots, (min(host.Slots, maxSlots)*job.Slots+listed-1)/listed)
		r.use[host.Name] = append(r.use[host.Name], slotEvent{d.Start, slots}, slotEvent{end, -slots})
	}
}

func peak(events []slotEvent) int {
	slices.SortFunc(events, func(a, b slotEvent) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.slots, b.slots))
	})
	used, most := 0, 0
	for _, event := range events {
		used += event.slots
		most = max(most, used)
	}
	return min(most, maxSlots)
}
