package simdriver

import (
	"fmt"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/wire/recording"
)

// withAdaptive goes to every core that decides, so that each policy works with nothing given.
var withAdaptive = sched.WithAdaptive(adaptive.Strategy())

// StrategyError says that Verify could not check decisions, for want of the strategy that made them.
// The accounts match.
type StrategyError struct {
	// Recorded and Given name the strategies. Either may be "", for none.
	Recorded, Given string
}

func (e *StrategyError) Error() string {
	text := contrastStrategies(e.Recorded, e.Given, "verified")
	if e.Recorded == "" {
		return text
	}
	return text + ": its accounts match, but only a program that has that strategy can check its decisions"
}

func contrastStrategies(recorded, given, verb string) string {
	with := func(name string) string {
		if name == "" {
			return "without a strategy"
		}
		return fmt.Sprintf("with strategy %q", name)
	}
	return fmt.Sprintf("the recording was made %s, and is %s %s", with(recorded), verb, with(given))
}

// recordedStrategy returns the name of the strategy that a checkpoint was taken under, or "".
// One that came with the policy does not count, since every core here has it.
func recordedStrategy(cp *recording.Checkpoint) string {
	var policy sched.Policy
	for change := range cp.Changes {
		switch c := change.(type) {
		case sched.Config:
			policy = c.Policy
		case sched.StrategyState:
			return ownName(c, policy)
		}
	}
	return ""
}

// ownName returns the name in a state, or "" if that is the strategy of the policy.
func ownName(state sched.StrategyState, policy sched.Policy) string {
	if policy == sched.Adaptive && state.Name == adaptive.Name {
		return ""
	}
	return state.Name
}

// strategyWarnings is for a checkpoint that has just been loaded.
func (r *Replay) strategyWarnings(cp *recording.Checkpoint) []string {
	recorded, given := recordedStrategy(cp), r.core.Strategy()
	if recorded == given {
		return nil
	}
	return []string{contrastStrategies(recorded, given, "replayed") +
		": the recorded decisions are followed, but the reasons for waiting may not be those of the live run"}
}

// strategyCheck follows the strategies of a recording's segments for Verify. A restart may have brought in a new one.
type strategyCheck struct {
	given     sched.Strategy
	givenName string
	// used means that a segment was made under the given strategy, and missing names the first other one.
	used    bool
	missing string
	// lacking means that the present segment was made under a strategy other than the given one.
	lacking bool
}

func newStrategyCheck(given sched.Strategy) *strategyCheck {
	return &strategyCheck{given: given, givenName: sched.New(sched.WithStrategy(given)).Strategy()}
}

// enter returns the strategy to run a segment under.
func (s *strategyCheck) enter(cp *recording.Checkpoint) sched.Strategy {
	recorded := recordedStrategy(cp)
	s.lacking = recorded != "" && recorded != s.givenName
	if s.lacking && s.missing == "" {
		s.missing = recorded
	}
	if recorded != s.givenName {
		return sched.Strategy{}
	}
	s.used = true
	return s.given
}

func (s *strategyCheck) err() error {
	if s.used && s.missing == "" {
		return nil
	}
	return &StrategyError{Recorded: s.missing, Given: s.givenName}
}

// meetStrategy takes in the strategy of a checkpoint in the workload, which was taken under a policy.
func (s *simulation) meetStrategy(recorded sched.StrategyState, policy sched.Policy, atStart bool) {
	switch own, given := ownName(recorded, policy), s.core.Strategy(); {
	case own == "":
		s.sendIf(atStart && given == "" && s.cluster.policy == policy, recorded)
	case own != given:
		s.noteWarnings([]string{contrastStrategies(own, given, "simulated")})
	case atStart:
		s.send(recorded)
	}
}
