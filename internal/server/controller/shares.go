package controller

import (
	"context"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

// shareRulesRetry is the time between tries to store the rules, as while the feature level is too low.
const shareRulesRetry = time.Second

func (t *term) listShares(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	err = t.inspect(ctx, func(core *sched.Core) { reply.Shares = core.Shares() })
	return reply, err
}

// keepShareRules has the log follow the configuration in force, so that the next term begins with the same usage.
func (t *term) keepShareRules() {
	for t.ctx.Err() == nil {
		if !t.saveShareRules() {
			sleep(t.ctx, shareRulesRetry)
			continue
		}
		select {
		case <-t.ctx.Done():
		case <-t.reshare:
		}
	}
}

func (t *term) saveShareRules() (saved bool) {
	rules, view := shareRulesOf(t.config().Sched), t.store.View()
	if rules.Equal(view.ShareRules) {
		return true
	}
	return view.FeatureLevel() >= version.Second && t.store.SetShareRules(t.ctx, rules) == nil
}

func shareRulesOf(cfg sched.Config) (rules state.ShareRules) {
	usual, hasFairShare := sched.Config{}.FactorsOf("").History, false
	for _, q := range cfg.Queues {
		hasFairShare = hasFairShare || len(q.Shares) > 0
		if history := cfg.FactorsOf(q.Name).History; history != usual {
			rules.Histories = append(rules.Histories, state.QueueHistory{Queue: q.Name, History: history})
		}
	}
	for _, g := range cfg.UserGroups {
		if hasFairShare && len(g.Members) > 0 {
			rules.Groups = append(rules.Groups, g.Name)
		}
		if g.Unix {
			rules.UnixGroups = append(rules.UnixGroups, sched.Group{Name: g.Name, Members: g.Members, Unix: true})
		}
	}
	slices.Sort(rules.Groups)
	return rules
}
