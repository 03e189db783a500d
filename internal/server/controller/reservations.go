package controller

import (
	"cmp"
	"context"
	"fmt"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/submission"
	wireview "github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// maxOwnReservations is the most that one who is no admin may have made.
	maxOwnReservations  = 100
	maxReservationUsers = 100
	// maxReservedHosts bounds the hosts of all reservations together, which each snapshot and listing carries.
	maxReservedHosts = 100_000
	maxOverrunsNamed = 5
)

var reservationName = regexp.MustCompile(`^[A-Za-z][\w-]{0,59}$`)

// needsSecondLevel refuses what a controller of the first release could not store.
func (t *term) needsSecondLevel(what string) error {
	if t.store.View().FeatureLevel() < version.Second {
		return wire.ErrVersion.Errorf("%s must wait until every controller has been upgraded", what)
	}
	return nil
}

func (t *term) listReservations(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	err = t.inspect(ctx, func(core *sched.Core) { reply.Reservations = core.AdvanceReservations() })
	return reply, err
}

func (t *term) addReservation(ctx context.Context, c call) (rpc.Reply, error) {
	request := given(c.Reservation)
	if err := cmp.Or(t.checkTrusted(c.who), t.needsSecondLevel("advance reservations"), checkReservation(request)); err != nil {
		return rpc.Reply{}, err
	}
	// Each is planned beside all the earlier ones.
	t.reserving.Lock()
	defer t.reserving.Unlock()
	number, stored := t.store.Submitted(c.Key, c.who.User)
	if !stored {
		planned, err := t.planReservation(ctx, c.who, request)
		if err != nil {
			return rpc.Reply{}, err
		}
		next := state.NumberedName(stemOf(request), t.store.View().ReservationsNumbered)
		err = t.audited(ctx, c.who, did("add", "reservation", cmp.Or(request.Name, next), describeReservation(planned)), func(ctx context.Context) error {
			number, err = t.store.AddReservation(ctx, c.Key, state.AddReservation{Reservation: planned, Stem: stemOf(request)})
			return err
		})
		if err != nil {
			return rpc.Reply{}, err
		}
	}
	name := cmp.Or(request.Name, state.NumberedName(stemOf(request), number))
	t.log.Info("an advance reservation was made", "reservation", name, "user", c.who.User)
	t.reviewReservations()
	warnings, err := t.warnOfOverruns(ctx, func(reservation string, _ sched.JobRef) bool { return reservation == name })
	return rpc.Reply{Data: []byte(name), Warnings: append(warnings, t.doubtsAbout(request)...)}, err
}

// doubtsAbout warns of what the maker of a reservation may not expect.
func (t *term) doubtsAbout(r wire.ReservationRequest) (warnings []string) {
	settings := t.config().Sched
	for _, name := range r.Users {
		isGroup := slices.ContainsFunc(settings.UserGroups, func(g sched.Group) bool { return g.Name == name })
		if _, err := user.Lookup(name); err != nil && !isGroup && name != "all" {
			warnings = append(warnings, name+" is no group of the configuration and no local account, so it is taken for a user's name")
		}
	}
	isUnlimited := func(q sched.Queue) bool { return q.DefaultRunLimit == 0 && q.MaxRunLimit == 0 }
	if r.Window == "" && time.Until(r.Begin) > time.Hour && slices.ContainsFunc(settings.Queues, isUnlimited) {
		warnings = append(warnings, "jobs without a run limit will not start on those slots from now on, and a queue has no default limit")
	}
	return warnings
}

// describeReservation words one for the audit.
func describeReservation(r sched.AdvanceReservation) string {
	when := "weekly " + r.Window
	if r.Window == "" {
		when = "from " + time.Unix(0, r.Begin).Format(time.DateTime)
	}
	if r.End != 0 {
		when += " until " + time.Unix(0, r.End).Format(time.DateTime)
	}
	text := fmt.Sprintf("for %s, %s, on %s", cmp.Or(strings.Join(r.Users, " "), "maintenance"), when, describePlacements(r.Hosts))
	if r.Description != "" {
		text += ": " + r.Description
	}
	return text
}

func describePlacements(hosts []sched.Placement) string {
	return strings.Join(wireview.All(hosts, func(p sched.Placement) string {
		if p.Slots == 0 {
			return p.Host
		}
		return fmt.Sprintf("%s*%d", p.Host, p.Slots)
	}), " ")
}

func stemOf(r wire.ReservationRequest) string {
	switch {
	case r.Drain:
		return state.DrainStem
	case len(r.Users) == 0:
		return "system"
	}
	return r.Users[0]
}

func checkReservation(r wire.ReservationRequest) error {
	isOdd := func(t time.Time) bool { return !t.IsZero() && (t.Year() < 1970 || t.Year() > 2200) }
	isBadUser := func(name string) bool {
		return name == "" || len(name) > 256 || textui.Safe(name) != name || strings.ContainsAny(name, " #")
	}
	switch {
	case r.Name != "" && !reservationName.MatchString(r.Name):
		return wire.ErrInvalid.Errorf("the name %.80q must be a letter and then at most 59 letters, digits, '-' and '_'", r.Name)
	case len(r.Users) > maxReservationUsers || len(r.Hosts) > maxReservedHosts:
		return wire.ErrLimit.Errorf("a reservation may list at most %d users and %d hosts", maxReservationUsers, maxReservedHosts)
	case slices.ContainsFunc(r.Users, isBadUser):
		return wire.ErrInvalid.Errorf("%.80q is no name of a user or group", r.Users[slices.IndexFunc(r.Users, isBadUser)])
	case r.Count < 0:
		return wire.ErrInvalid.Errorf("the number of slots or hosts cannot be negative")
	case len(r.Users) == 0 && r.Count > 0 && !r.WholeHosts:
		return wire.ErrInvalid.Errorf("maintenance takes whole hosts, and no number of slots")
	case r.Drain && (len(r.Users) > 0 || r.Name != "" || r.Window != ""):
		return wire.ErrInvalid.Errorf("a drain has no users, name or window")
	case isOdd(r.Begin) || isOdd(r.End):
		return wire.ErrInvalid.Errorf("the begin and the end must lie between 1970 and 2200")
	case strings.TrimSpace(r.Window) == "" && r.End.IsZero() && !r.Drain:
		return wire.ErrInvalid.Errorf("a reservation needs an end or a weekly window")
	}
	return admission.CheckText("the description", r.Description, submission.MaxText)
}

func (t *term) planReservation(ctx context.Context, who caller, request wire.ReservationRequest) (sched.AdvanceReservation, error) {
	now := time.Now()
	r := sched.AdvanceReservation{
		Name: cmp.Or(request.Name, stemOf(request)), Description: request.Description, Creator: who.User, Created: now.UnixNano(),
		Users: request.Users, Window: strings.TrimSpace(request.Window), Open: request.Open,
	}
	if r.Window == "" || !request.Begin.IsZero() {
		r.Begin = cmp.Or(request.Begin, now).UnixNano()
	}
	if !request.End.IsZero() {
		r.End = request.End.UnixNano()
	}
	hosts, err := t.expandHosts(request.Hosts)
	if err != nil {
		return r, err
	}
	if !t.isAdmin(who) {
		if hosts, err = t.reservableBy(who, r, hosts, request.Count == 0); err != nil {
			return r, err
		}
	}
	var refusal error
	err = t.inspect(ctx, func(core *sched.Core) {
		r, refusal = core.PlanAdvanceReservation(r, hosts, request.Count, request.WholeHosts)
	})
	if refusal != nil {
		return r, wire.ErrInvalid.Errorf("the reservation cannot be made: %v", refusal)
	}
	r.Name = request.Name
	reserved := len(r.Hosts)
	for _, other := range t.store.View().Reservations {
		reserved += len(other.Hosts)
	}
	if reserved > maxReservedHosts {
		return r, wire.ErrLimit.Errorf("all reservations together may list at most %d hosts", maxReservedHosts)
	}
	return r, err
}

// expandHosts returns the hosts that a list of names, groups, globs and exclusions stands for, in its order.
func (t *term) expandHosts(list []string) ([]string, error) {
	var all, hosts, excluded []string
	for _, h := range t.fleet.Hosts() {
		all = append(all, h.Name)
	}
	settings := t.config().Sched
	for _, word := range list {
		if name, excludes := strings.CutPrefix(word, "~"); excludes {
			excluded = append(excluded, name)
			continue
		}
		matching := []string{word}
		if _, isHost := slices.BinarySearch(all, word); !isHost {
			matching = slices.DeleteFunc(slices.Clone(all), func(host string) bool { return !settings.HostsMatch([]string{word}, host) })
		}
		if len(matching) == 0 {
			return nil, wire.ErrNotFound.Errorf("unknown host or empty host group %.80q%s", word, textui.DidYouMean(word, all))
		}
		hosts = append(hosts, matching...)
		if len(hosts) > maxReservedHosts {
			return nil, wire.ErrLimit.Errorf("a reservation may list at most %d hosts", maxReservedHosts)
		}
	}
	if len(excluded) == 0 {
		return hosts, nil
	}
	if len(excluded) == len(list) {
		hosts = all
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return settings.HostsMatch(excluded, host) }), nil
}

// reservableBy returns those of the hosts that one who is no admin may reserve at such times.
func (t *term) reservableBy(who caller, r sched.AdvanceReservation, hosts []string, needsAll bool) ([]string, error) {
	settings := t.config()
	policies := settings.ReservationPoliciesOf(who.User)
	if len(policies) == 0 || len(r.Users) == 0 {
		return nil, t.checkAdmin(who)
	}
	own := slices.DeleteFunc(slices.Clone(t.store.View().Reservations), func(other sched.AdvanceReservation) bool { return other.Creator != who.User })
	if len(own) >= maxOwnReservations {
		return nil, wire.ErrLimit.Errorf("%s has made %d advance reservations, which is the limit", who.User, len(own))
	}
	allowed := map[string]bool{}
	for _, policy := range policies {
		if policy.Covers(r, time.Local) {
			for _, host := range hosts {
				allowed[host] = allowed[host] || settings.Sched.HostsMatch(policy.Hosts, host)
			}
		}
	}
	kept := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !allowed[host] })
	if len(kept) == 0 || needsAll && len(kept) < len(hosts) {
		return nil, wire.ErrDenied.Errorf("permission denied: no reservation policy lets %s reserve those hosts at that time", who.User)
	}
	return kept, nil
}

// warnOfOverruns names the wanted jobs that may still run when a reservation needs their slots.
func (t *term) warnOfOverruns(ctx context.Context, wanted func(reservation string, job sched.JobRef) bool) (warnings []string, err error) {
	if len(t.store.View().Reservations) == 0 {
		return nil, nil
	}
	listing, err := t.listReservations(ctx, call{})
	for _, status := range listing.Reservations {
		r := status.Reservation
		jobs := slices.DeleteFunc(status.Overrunning, func(job sched.JobRef) bool { return !wanted(r.Name, job) })
		if len(jobs) == 0 {
			continue
		}
		list := strings.Join(wireview.All(jobs[:min(len(jobs), maxOverrunsNamed)], sched.JobRef.String), " ")
		if len(jobs) > maxOverrunsNamed {
			list += " ..."
		}
		fate := "will not be stopped"
		if len(r.Users) > 0 {
			fate = "will be preempted if its jobs need the slots"
		}
		warnings = append(warnings, fmt.Sprintf("%s may run on into %s, and %s: %s", textui.Count(len(jobs), "job"), r.Name, fate, list))
	}
	return warnings, err
}

func (t *term) removeReservation(ctx context.Context, c call) (rpc.Reply, error) {
	if err := t.checkTrusted(c.who); err != nil {
		return rpc.Reply{}, err
	}
	if _, done := t.store.Submitted(c.Key, c.who.User); done {
		return rpc.Reply{}, nil
	}
	r, found := t.store.View().Reservation(c.Name)
	if !found {
		return rpc.Reply{}, wire.ErrNotFound.Errorf("no such advance reservation %.80q", c.Name)
	}
	if r.Creator != c.who.User && !t.isAdmin(c.who) {
		return rpc.Reply{}, wire.ErrDenied.Errorf("permission denied: advance reservation %s was made by %s", r.Name, r.Creator)
	}
	end := state.EndReservation{Name: r.Name, Created: r.Created, Remove: true, By: c.who.User}
	end.Attempts = t.attemptsBoundTo(r, func(time.Time) bool { return true })
	entry := did("delete", "reservation", r.Name, "")
	if len(end.Attempts) > 0 {
		entry.Detail = "kills " + textui.Count(len(end.Attempts), "running job") + " of " + strings.Join(r.Users, " ")
	}
	err := t.audited(ctx, c.who, entry, func(ctx context.Context) error { return t.store.EndReservation(ctx, c.Key, end) })
	if err != nil {
		return rpc.Reply{}, err
	}
	t.log.Info("an advance reservation was deleted", "reservation", r.Name, "user", c.who.User)
	return rpc.Reply{}, t.driver.Sync(ctx)
}

// undrain ends a host's drains that have begun or, with planned, all of them. It reports whether there were any.
func (t *term) undrain(ctx context.Context, host string, planned bool) (found bool, err error) {
	c := state.Undrain{Host: host, Planned: planned}
	if len(t.store.View().Drains(c, time.Now().UnixNano())) == 0 {
		return false, nil
	}
	return true, t.store.Undrain(ctx, c)
}

// undrainAll ends every drain of a host, which may have been removed since, or of a group of hosts.
func (t *term) undrainAll(ctx context.Context, name string) error {
	hosts, unknown := t.expandHosts([]string{name})
	if unknown != nil {
		hosts = []string{name}
	}
	someDrained := false
	for _, host := range hosts {
		drained, err := t.undrain(ctx, host, true)
		if err != nil {
			return err
		}
		someDrained = someDrained || drained
	}
	if !someDrained {
		return cmp.Or[error](unknown, wire.ErrState.Errorf("host %s is not drained", name))
	}
	return t.driver.Sync(ctx)
}
