package whatif

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
)

// changes has a phrase for each way in which B's cluster and configuration differ from A's.
func (c Comparison) changes() []string {
	a, simulationA := c.A.trial.settings(c.Subject)
	b, simulationB := c.B.trial.settings(c.Subject)
	var phrases []string
	step := func(what, from, to string) {
		if from != to {
			phrases = append(phrases, what+" from "+from+" to "+to)
		}
	}
	step("policy", string(c.A.Policy), string(c.B.Policy))
	step("hosts", strconv.Itoa(c.A.Hosts), strconv.Itoa(c.B.Hosts))
	step("slots", strconv.Itoa(c.A.Slots), strconv.Itoa(c.B.Slots))
	phrases = slices.Concat(phrases,
		changesOf("pool", a.Pools, b.Pools, func(p sched.Pool) (string, string) { return p.Name, amounts(p.Values, a, b) }),
		changesOf("limit", namedLimits(a), namedLimits(b), func(l sched.Limit) (string, string) { return l.Name, amounts(l.Caps, a, b) }),
		changesOf("queue", a.Queues, b.Queues, func(q sched.Queue) (string, string) { return q.Name, fmt.Sprint("priority ", q.Priority) }),
	)
	if !alike(simulationA.CutRequests, simulationB.CutRequests) {
		phrases = append(phrases, "requests cut to what jobs use")
	}
	if !alike(simulationA.JobGroupLimits, simulationB.JobGroupLimits) {
		phrases = append(phrases, "the limits of job groups")
	}
	a.Policy, a.Resources, a.Pools, a.Limits, a.Queues = b.Policy, b.Resources, b.Pools, b.Limits, b.Queues
	if c.Subject.Format() != "recording" {
		a.Grace = b.Grace // A trace has none.
	}
	if !alike(a, b) {
		phrases = append(phrases, "other settings")
	}
	if c.A.Slots == c.B.Slots && !alike(c.A.trial.hostRows(), c.B.trial.hostRows()) {
		phrases = append(phrases, "the settings of hosts")
	}
	return phrases
}

// namedLimits gives a limit without a name the one that the core does.
func namedLimits(c sched.Config) []sched.Limit {
	limits := slices.Clone(c.Limits)
	for i := range limits {
		limits[i].Name = cmp.Or(limits[i].Name, "limit"+strconv.Itoa(i+1))
	}
	return limits
}

// settings are those under which the trial ends.
func (t Trial) settings(subject Subject) (sched.Config, config.Simulation) {
	if t.Config == nil {
		return subject.Config(), config.Simulation{}
	}
	return t.Config.Over(subject.Config()), t.Config.Simulation
}

func (t Trial) hostRows() []config.HostEntry {
	if t.Config == nil {
		return nil
	}
	return t.Config.Document().Hosts
}

// alike takes an empty list for a missing one, as a recording does.
func alike[T any](a, b T) bool {
	return reflect.DeepEqual(a, b) || fmt.Sprintf("%+v", a) == fmt.Sprintf("%+v", b)
}

// changesOf compares two lists by name. describe gives an item's name, and the gist of its settings.
func changesOf[T any](noun string, a, b []T, describe func(T) (name, gist string)) (phrases []string) {
	find := func(list []T, name string) int {
		return slices.IndexFunc(list, func(item T) bool {
			own, _ := describe(item)
			return own == name
		})
	}
	for _, item := range b {
		name, gist := describe(item)
		i := find(a, name)
		if i < 0 {
			phrases = append(phrases, fmt.Sprintf("%s %s added (%s)", noun, name, gist))
			continue
		}
		if _, was := describe(a[i]); was != gist {
			phrases = append(phrases, fmt.Sprintf("%s %s from %s to %s", noun, name, was, gist))
		} else if !alike(a[i], item) {
			phrases = append(phrases, fmt.Sprintf("the settings of %s %s", noun, name))
		}
	}
	for _, item := range a {
		if name, _ := describe(item); find(b, name) < 0 {
			phrases = append(phrases, fmt.Sprintf("%s %s removed", noun, name))
		}
	}
	if more := len(phrases) - namesShown; more > 0 {
		return append(phrases[:namesShown], fmt.Sprintf("%d more of the %ss", more, noun))
	}
	return phrases
}

// amounts is, for example, "16 slots, 2 GB mem".
func amounts(values []resmgr.NameValue, configs ...sched.Config) string {
	var parts []string
	for _, v := range values {
		amount := v.Value.Amount.String()
		switch {
		case !v.Value.IsSet():
			amount = "reported"
		case isMemory(v.Name, configs):
			amount = resreq.FormatMemory(v.Value.Amount, "GB")
		}
		parts = append(parts, amount+" "+v.Name)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

func isMemory(resource string, configs []sched.Config) bool {
	builtin, _ := resmgr.Builtin(resource)
	return builtin.Memory || slices.ContainsFunc(configs, func(c sched.Config) bool {
		return slices.ContainsFunc(c.Resources, func(d resmgr.Definition) bool { return d.Name == resource && d.Memory })
	})
}
