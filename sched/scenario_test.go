package sched_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// monday is time 0 of every scenario: midnight UTC at the start of a Monday.
var monday = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// TestScenarios runs the files in testdata. Their commands are:
//
//	config [policy=P] [grace=D] [unit=U] [per-slot] [max-sp=N]   lines of resource, pool, hostgroup, usergroup, queue, app and limit
//	round [at=D] [zone=D] [budget=N]                  lines of changes; prints the decisions
//	admit                                             a submit line; prints the verdict
//	plan, force                                       a line for each reservation or job; prints its hosts
//	why job=J, place job=J, shares, holders pool=P, accounts, waits, reservations, reset
//
// After each round the accounts are audited, and a core restored from the last checkpoint must decide the same.
func TestScenarios(t *testing.T) {
	local := time.Local
	time.Local = time.UTC
	defer func() { time.Local = local }()
	datadriven.Walk(t, "testdata/scenarios", func(t *testing.T, path string) {
		s := newScenario(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			args := fields{}
			for _, arg := range d.CmdArgs {
				args[arg.Key] = strings.Join(arg.Vals, ",")
			}
			switch d.Cmd {
			case "reset":
				s = newScenario(t)
				return ""
			case "config":
				return s.configure(args, d.Input)
			case "round":
				return s.round(args, d.Input)
			case "admit":
				return s.admit(d.Input)
			case "why":
				e, _ := s.core.Explain(parseRef(args["job"]))
				return e.String()
			case "place":
				return describePlace(s.core, parseRef(args["job"]))
			case "shares":
				return describeShares(s.core)
			case "accounts":
				return describeAccounts(s.core)
			case "holders":
				return describeHolders(s.core.PoolHolders(args["pool"], args["pool"]))
			case "reservations":
				return describeReservations(s.core)
			case "plan":
				return eachLine(d.Input, s.plan)
			case "force":
				return eachLine(d.Input, s.force)
			case "holdups":
				return describeHoldups(s.core.Holdups())
			case "waits":
				return fmt.Sprint(s.core.Waits())
			}
			t.Fatalf("unknown command %q", d.Cmd)
			return ""
		})
	})
}

type scenario struct {
	t    *testing.T
	core *sched.Core
	in   sched.Input
}

func newScenario(t *testing.T) *scenario {
	return &scenario{t: t, core: sched.New(), in: sched.Input{Now: monday.UnixNano()}}
}

// fields are the key=value words of a line.
type fields map[string]string

func splitLine(line string) (verb, name string, f fields) {
	quoted := false
	words := strings.FieldsFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	f = fields{}
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		f[key] = strings.Trim(value, `"`)
	}
	return words[0], words[1], f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f fields) has(key string) bool { _, ok := f[key]; return ok }

func (f fields) int(key string) int {
	if !f.has(key) {
		return 0
	}
	return must(strconv.Atoi(f[key]))
}

func (f fields) duration(key string) time.Duration {
	if !f.has(key) {
		return 0
	}
	return must(time.ParseDuration(f[key]))
}

func (f fields) list(key string) []string {
	return strings.FieldsFunc(f[key], func(r rune) bool { return r == ',' })
}

func parseValue(text string) resmgr.Value {
	if amount, err := resmgr.ParseAmount(text); err == nil {
		return resmgr.Number(amount)
	}
	switch text {
	case "true":
		return resmgr.Bool(true)
	case "":
		return resmgr.Value{}
	}
	return resmgr.String(text)
}

// values reads "mem:100,rack:r1".
func (f fields) values(key string) (list []resmgr.NameValue) {
	for _, item := range f.list(key) {
		name, value, _ := strings.Cut(item, ":")
		list = append(list, resmgr.NameValue{Name: name, Value: parseValue(value)})
	}
	return list
}

// thresholds reads "mem:100/10".
func (f fields) thresholds() (list []resmgr.Threshold) {
	for _, item := range f.list("thresholds") {
		name, levels, _ := strings.Cut(item, ":")
		start, stop, _ := strings.Cut(levels, "/")
		list = append(list, resmgr.Threshold{Resource: name, Sched: parseValue(start), Stop: parseValue(stop)})
	}
	return list
}

func parseRef(text string) sched.JobRef {
	id, index, isElement := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	ref := sched.JobRef{ID: int64(must(strconv.Atoi(id)))}
	if isElement {
		ref.Index = must(strconv.Atoi(index))
	}
	return ref
}

// numbers reads "3" or "3-7".
func numbers(text string) (first, last int) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	return must(strconv.Atoi(from)), must(strconv.Atoi(to))
}

func (s *scenario) configure(args fields, input string) string {
	cfg := sched.Config{
		Policy: sched.Policy(args["policy"]), Grace: args.duration("grace"), MemoryUnit: args["unit"], ReservePerSlot: args.has("per-slot"),
		MaxPriority: args.int("max-sp"), BindCPUs: args.has("bind-cpus"),
	}
	for line := range strings.Lines(input) {
		switch verb, name, f := splitLine(strings.TrimSpace(line)); verb {
		case "resource":
			kind := map[string]resmgr.Kind{"": resmgr.KindNumber, "bool": resmgr.KindBool, "string": resmgr.KindString}[f["type"]]
			cfg.Resources = append(cfg.Resources, resmgr.Definition{
				Name: name, Kind: kind, Consumable: kind == resmgr.KindNumber, Shared: f.has("shared"),
				Preemptable: f.has("preemptable"), Dynamic: f.has("dynamic"),
			})
		case "pool":
			cfg.Pools = append(cfg.Pools, sched.Pool{Name: name, Hosts: f.list("hosts"), Values: f.values("values")})
		case "hostgroup":
			cfg.HostGroups = append(cfg.HostGroups, sched.Group{Name: name, Members: f.list("members")})
		case "usergroup":
			cfg.UserGroups = append(cfg.UserGroups, sched.Group{Name: name, Members: f.list("members"), Shares: f.shares(), Unix: f.has("unix")})
		case "queue":
			cfg.Queues = append(cfg.Queues, parseQueue(name, f))
		case "app":
			cfg.Applications = append(cfg.Applications, parseApplication(name, f))
		case "limit":
			per := f.list("per")
			cfg.Limits = append(cfg.Limits, sched.Limit{
				Name: name, Users: f.list("users"), Queues: f.list("queues"), Hosts: f.list("hosts"), Projects: f.list("projects"),
				PerUser: slices.Contains(per, "user"), PerQueue: slices.Contains(per, "queue"),
				PerHost: slices.Contains(per, "host"), PerProject: slices.Contains(per, "project"), Caps: f.values("caps"),
				ProjectPatterns: f.has("patterns"),
			})
		default:
			s.t.Fatalf("unknown line %q", line)
		}
	}
	s.in.Changes = append(s.in.Changes, cfg)
	var out strings.Builder
	for _, fault := range cfg.Check() {
		fmt.Fprintf(&out, "%s[%d].%s: %v\n", fault.Section, fault.Item, fault.Field, fault)
	}
	return out.String()
}

func parseQueue(name string, f fields) sched.Queue {
	q := sched.Queue{
		Name: name, Priority: f.int("priority"), Closed: f.has("closed"), Users: f.list("users"), Hosts: f.list("hosts"),
		Requirement: f["R"], DefaultRunLimit: f.duration("W"), MaxRunLimit: f.duration("max-W"), MaxJobSlots: f.int("max-n"),
		DispatchWindow: f["dispatch-window"], RunWindow: f["run-window"], Thresholds: f.thresholds(),
		Preempts: f.list("preempts"), RequeuePreempted: f.has("requeue"),
		NoInteractive: f["interactive"] == "no", OnlyInteractive: f["interactive"] == "only",
	}
	q.UsageRanges = f.usageRanges()
	q.Shares, q.ShareQueues, q.SharesFirst, q.ShareFactors = f.shares(), f.list("share-queues"), f.has("shares-first"), f.factors()
	return q
}

func parseJob(id int, f fields) sched.Job {
	j := sched.Job{
		ID: int64(id), User: f["user"], Queue: f["q"], Project: f["P"], Slots: f.int("n"), MaxSlots: f.int("max-n"),
		Requirement: f["R"], Hosts: f.list("m"), RunLimit: f.duration("W"), Exclusive: f.has("x"), Held: f.has("H"),
		Priority: f.int("sp"), Rank: int64(f.int("rank")), Dependency: f["w"], Throttle: f.int("throttle"),
		Reservation: f["U"], Interactive: f.has("I"), AvoidHosts: f.list("avoid"),
	}
	j.First, j.Affiliation = f.has("first"), &sched.Affiliation{JobGroup: f["g"], UserGroup: f["G"]}
	j.Application = f["app"]
	if f.has("b") {
		j.Begin = monday.Add(f.duration("b")).UnixNano()
	}
	if f.has("array") {
		first, last := numbers(f["array"])
		j.Array = []sched.Range{{First: first, Last: last, Step: 1}}
	}
	return j
}

func (s *scenario) parseChanges(line string) (changes []sched.Change) {
	verb, name, f := splitLine(line)
	if verb == "submit" {
		first, last := numbers(name)
		for id := first; id <= last; id++ {
			changes = append(changes, parseJob(id, f))
		}
		return changes
	}
	for name := range strings.SplitSeq(name, ",") {
		changes = append(changes, s.parseChange(verb, name, f))
	}
	return changes
}

func (s *scenario) parseChange(verb, name string, f fields) sched.Change {
	switch verb {
	case "host":
		return sched.Host{
			Name: name, Slots: f.int("slots"), Down: f.has("down"), Closed: f.has("closed"), Locked: f.has("locked"),
			Comment: f["comment"], DispatchWindow: f["window"], Thresholds: f.thresholds(), Values: f.values("values"),
			Devices: f.devices(),
		}
	case "remove":
		return sched.RemoveHost{Name: name}
	case "load":
		return sched.Load{Host: name, Values: f.values("values"), Measured: f.values("measured")}
	case "pool-load":
		return sched.Load{Pool: name, Values: f.values("values")}
	case "report":
		report := sched.PoolReport{
			Pool: name, Resource: name, Fault: f["fault"], Free: parseValue(f["free"]).Amount, Total: parseValue(f["total"]),
			CheckoutTime: f.duration("checkout"),
		}
		for _, held := range f.values("holds") {
			report.Checkouts = append(report.Checkouts, sched.Checkout{Job: parseRef(held.Name), Amount: held.Value.Amount})
		}
		return report
	case "estimate":
		return sched.PoolEstimate{Pool: name, Resource: name, Total: parseValue(f["total"]).Amount, Outside: parseValue(f["outside"]).Amount}
	case "pool-values":
		return sched.SetValues{Pool: name, Values: f.values("values")}
	case "queue-state":
		return sched.QueueState{Queue: name, Inactive: f.has("inactive")}
	case "job-group":
		return sched.JobGroupLimit{Group: name, Jobs: f.int("jobs")}
	case "modify":
		return sched.Modify{Job: parseJob(int(parseRef(name).ID), f)}
	case "finish":
		return sched.Finish{Job: parseRef(name), Done: f.int("code") == 0, ExitCode: f.int("code"), CPUTime: f.duration("cpu")}
	case "ended":
		return sched.Ended{ID: parseRef(name).ID, Done: f.int("code") == 0, ExitCode: f.int("code")}
	case "requeue":
		return sched.Requeue{Job: parseRef(name)}
	case "reserve":
		return parseReservation(name, f)
	case "unreserve":
		return sched.RemoveAdvanceReservation{Name: name}
	case "backoff":
		return sched.Backoff{Job: parseRef(name), Until: f.instant("until"), Capped: f.has("capped")}
	case "stop", "resume":
		return sched.Hold{Job: parseRef(name), Release: verb == "resume"}
	}
	s.t.Fatalf("unknown change %q", verb)
	return nil
}

func (s *scenario) round(args fields, input string) string {
	if args.has("at") {
		s.in.Now = monday.Add(args.duration("at")).UnixNano()
	}
	if args.has("zone") {
		s.in.Zone = int(args.duration("zone").Seconds())
	}
	s.in.Budget = args.int("budget")
	for line := range strings.Lines(input) {
		s.in.Changes = append(s.in.Changes, s.parseChanges(strings.TrimSpace(line))...)
	}
	restored, _ := sched.Restore(s.core.Checkpoint())
	out := mustRound(s.t, s.core, s.in)
	requireSameOutcome(s.t, "restored core", out, mustRound(s.t, restored, s.in))
	s.in.Changes = nil

	var lines []string
	for _, warning := range out.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, d := range out.Decisions {
		lines = append(lines, d.String())
	}
	for _, e := range out.Estimates {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s outside %s", e.Pool, e.Outside, e.Fault)))
	}
	if out.Wake != 0 {
		lines = append(lines, "wake at "+time.Unix(0, out.Wake).Sub(monday).String())
	}
	return strings.Join(lines, "\n")
}

func (s *scenario) admit(input string) string {
	var lines []string
	for line := range strings.Lines(input) {
		job, warnings, err := s.core.Admit(s.parseChanges(strings.TrimSpace(line))[0].(sched.Job))
		if err != nil {
			lines = append(lines, "refused: "+err.Error())
			continue
		}
		lines = append(lines, fmt.Sprintf("admitted to %s with run limit %s", job.Queue, job.RunLimit))
		if job.Application != "" {
			lines = append(lines, fmt.Sprintf("  profile %s, at most %d slots", job.Application, max(job.Slots, job.MaxSlots)))
		}
		for _, warning := range warnings {
			lines = append(lines, "  warning: "+warning)
		}
	}
	return strings.Join(lines, "\n")
}

func describeAccounts(c *sched.Core) string {
	var out strings.Builder
	describe := func(uses []sched.ResourceUse) {
		for _, use := range uses {
			fmt.Fprintf(&out, " %s=%s/%s", use.Resource, use.Used, use.Total)
		}
		out.WriteString("\n")
	}
	for _, h := range c.Hosts() {
		fmt.Fprintf(&out, "%s %s slots=%d/%d", h.Host.Name, h.Status, h.SlotsUsed, h.Host.Slots)
		describe(h.Resources)
	}
	for _, p := range c.Pools() {
		out.WriteString("pool " + p.Name)
		describe(p.Resources)
	}
	return out.String()
}

func describeHolders(holders []sched.PoolHolder) string {
	var out strings.Builder
	for _, h := range holders {
		fmt.Fprintf(&out, "%s reserved=%s charged=%s checked-out=%s overdue=%t\n", h.Job, h.Reserved, h.Charged, h.CheckedOut, h.Overdue)
	}
	return out.String()
}
