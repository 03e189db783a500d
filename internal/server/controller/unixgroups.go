package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/unixgroup"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// unixGroupInterval is the time between two lookups of the Unix groups.
const unixGroupInterval = 5 * time.Minute

// unixGroups has the members that each Unix group had when it was last found. A directory service that is down looks
// like one that lacks the group, so a group that goes missing keeps its members.
type unixGroups struct {
	mu      sync.Mutex
	members map[string][]string
}

// look asks the system about a configuration's groups. The warnings name those that it could not find.
func (u *unixGroups) look(ctx context.Context, settings *config.Config) (warnings []string) {
	names := settings.UnixGroups()
	if len(names) == 0 {
		return nil
	}
	answer, err := unixgroup.Look(ctx, names)
	if err != nil {
		return []string{fmt.Sprintf("the Unix groups keep the members that they had, if any: %v", err)}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, name := range names {
		members, found := answer.Groups[name]
		switch {
		case found || answer.Users[name]:
			u.members[name] = members
		case len(u.members[name]) > 0:
			warnings = append(warnings, fmt.Sprintf("the Unix group %s is not found any more, and keeps the members that it had", name))
		default:
			warnings = append(warnings, fmt.Sprintf("there is no Unix group %s, so that name is taken for a user's", name))
		}
	}
	return warnings
}

func (u *unixGroups) fill(settings *config.Config) *config.Config {
	u.mu.Lock()
	defer u.mu.Unlock()
	return settings.WithMembers(u.members)
}

// restoreUnixGroups returns the configuration that a term begins with. It waits for the system only if the log lacks a group.
func (t *term) restoreUnixGroups(settings *config.Config, view *state.View) *config.Config {
	t.unixGroups.members = config.UnixMembers(view.ShareRules.UnixGroups)
	isNew := func(name string) bool { return len(t.unixGroups.members[name]) == 0 }
	if slices.ContainsFunc(settings.UnixGroups(), isNew) {
		t.unixGroups.look(t.ctx, settings) // followUnixGroups gives the warnings
	}
	return t.unixGroups.fill(settings)
}

// followUnixGroups looks the groups up again and again, and logs what goes wrong once.
func (t *term) followUnixGroups() {
	var logged []string
	for t.ctx.Err() == nil {
		warnings := t.unixGroups.look(t.ctx, t.config())
		for _, warning := range warnings {
			if !slices.Contains(logged, warning) && t.ctx.Err() == nil {
				t.log.Warn(warning)
			}
		}
		logged = warnings
		t.applyUnixGroups()
		sleep(t.ctx, unixGroupInterval)
	}
}

// applyUnixGroups gives the scheduler a new configuration if members have come or gone.
func (t *term) applyUnixGroups() {
	t.fleet.InOrder(func(fleet.Locked) []sched.Change {
		old := t.config()
		next := t.unixGroups.fill(old)
		if maps.EqualFunc(config.UnixMembers(old.Sched.UserGroups), config.UnixMembers(next.Sched.UserGroups), slices.Equal) {
			return nil
		}
		t.settings.Store(next)
		nudge(t.reshare)
		return []sched.Change{next.Sched}
	})
}
