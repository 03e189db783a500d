package config

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestAQueuesFactorsLieOverTheSites(t *testing.T) {
	c, err := Parse("", []byte(`
share_factors: {cpu_time: 0, history: 2d}
queues: [{name: a, fairshare: {default: 1}, share_factors: {run_job: 0.5}, fairshare_queues: [b]}, {name: b}, {name: c}]`))
	if err != nil {
		t.Fatal(err)
	}
	site := sched.ShareFactors{RunTime: resmgr.One * 7 / 10, RunJob: 3 * resmgr.One, History: 48 * time.Hour}
	own := site
	own.RunJob = resmgr.One / 2
	for queue, want := range map[string]sched.ShareFactors{"a": own, "b": own, "c": site} {
		if got := c.Sched.FactorsOf(queue); got != want {
			t.Errorf("queue %s has %+v, want %+v", queue, got, want)
		}
	}
}

func TestFaultsOfFairShareHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"user_groups: {chips: [ann]}\ngroup_shares: {chip: {ann: 1}}":              `unknown user group "chip"; did you mean "chips"?`,
		"user_groups: {chips: [ann]}\ngroup_shares: {chips: {chips: 1}}":           "groups hold shares of each other",
		"user_groups: {chips: [ann]}\nunix_groups: [chips]":                        "defined twice",
		"\nunix_groups: [~chips]":                                                  "not the name of one group",
		"\nshare_factors: {run_job: -1}":                                           "from 0 to 1000",
		"\nshare_factors: {history: 2s}":                                           "from a minute to 365 days",
		"queues:\n- {name: a, fairshare: {default: 1}, fairshare_queues: [~gone]}": `unknown queue "gone"`,
		"queues:\n- {name: a, dispatch_order: shares}":                             "no shares of its own",
		"limits:\n- {queues: [all, ~gone], slots: 1}":                              `unknown queue "gone"`,
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "f:2:") {
			t.Errorf("%s\ngives %v, want %s on line 2", text, err, want)
		}
	}
}

func TestExclusionsWorkInEveryList(t *testing.T) {
	c, err := Parse("", []byte(`
resources: [{name: vcs, type: number, consumable: true, pools: [{hosts: [others, ~h1], amount: 1}]}]
queues:
  - {name: urgent, priority: 9, preempts: [all, ~night], requeue_exit_codes: [all, ~1, ~3]}
  - {name: normal, fairshare: {default: 1}, fairshare_queues: [~urgent]}
  - {name: night}
limits: [{projects: [all, ~falcon], queues: [~night], slots: 1}]`))
	if err != nil {
		t.Fatal(err)
	}
	s, codes := c.Sched, c.Queues["urgent"].RequeueExitCodes
	limit := s.Limits[0]
	for what, holds := range map[string]bool{
		"pools":            s.HostsMatch(s.Pools[0].Hosts, "h2") && !s.HostsMatch(s.Pools[0].Hosts, "h1"),
		"preempts":         slices.Equal(s.Queues[0].Preempts, []string{"normal"}),
		"fairshare_queues": slices.Equal(s.Queues[1].ShareQueues, []string{"night"}),
		"exit codes":       len(codes) == 253 && slices.Equal(codes[:2], []int{2, 4}),
		"projects":         limit.HasProject("") && limit.HasProject("hawk") && !limit.HasProject("falcon"),
		"queues":           limit.HasQueue("normal") && !limit.HasQueue("night"),
	} {
		if !holds {
			t.Errorf("an exclusion does not work in %s", what)
		}
	}
}

func TestAWhatIfKeepsTheRecordedGroups(t *testing.T) {
	base := sched.Config{UserGroups: []sched.Group{{Name: "eng", Members: []string{"staff"}}, {Name: "staff", Unix: true, Members: []string{"ann"}}}}
	c, err := ParseOver("", []byte("unix_groups: [staff]\ngroup_shares: {eng: {default: 1}}"), base)
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Clone(base.UserGroups)
	want[0].Shares = []sched.Share{{Holder: "default", Shares: 1}}
	if diff := cmp.Diff(want, c.Over(base).UserGroups); diff != "" {
		t.Error(diff)
	}
}
