package config

import (
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr/window"
	"github.com/myxce/xce/sched"
)

// ReservationPolicyEntry is an item of reservation_policies.
type ReservationPolicyEntry struct {
	Users  []string `yaml:"users,omitempty"`
	Hosts  []string `yaml:"hosts,omitempty"`
	Window string   `yaml:"window,omitempty"`
}

// ReservationPolicy lets users who are no admins make advance reservations on some hosts, within a window.
type ReservationPolicy struct {
	Users, Hosts []string
	Window       window.Window
}

func (b *builder) reservationPolicies() {
	for i, entry := range b.doc.ReservationPolicies {
		p := top.key("reservation_policies").item(i)
		weekly, err := window.Parse(entry.Window)
		if err != nil {
			b.errorf(p.key("window"), "%v", err)
		}
		if len(entry.Users) == 0 && !b.hasUnread(p) {
			b.errorf(p, "a reservation policy needs users; write [all] for everyone")
		}
		b.ReservationPolicies = append(b.ReservationPolicies, ReservationPolicy{Users: entry.Users, Hosts: entry.Hosts, Window: weekly})
	}
}

// checkDelegates checks the names in the lists of those who have some of an admin's powers.
func (b *builder) checkDelegates(hosts, users *names) {
	for i, policy := range b.doc.ReservationPolicies {
		p := top.key("reservation_policies").item(i)
		hosts.check(p.key("hosts"), policy.Hosts)
		users.check(p.key("users"), policy.Users)
	}
	for i, q := range b.doc.Queues {
		p := top.key("queues").item(i).key("admins")
		users.check(p, q.Admins)
		if len(q.Admins) > 0 && !slices.ContainsFunc(q.Admins, func(word string) bool { return !strings.HasPrefix(word, "~") }) {
			b.errorf(p, "exclusions alone would make everyone else an admin")
		}
	}
}

// ReservationPoliciesOf returns the policies that name a user.
func (c *Config) ReservationPoliciesOf(user string) []ReservationPolicy {
	return slices.DeleteFunc(slices.Clone(c.ReservationPolicies), func(p ReservationPolicy) bool { return !c.Sched.UsersMatch(p.Users, user) })
}

// Covers reports whether all the times of a reservation lie in the policy's window.
func (p ReservationPolicy) Covers(r sched.AdvanceReservation, zone *time.Location) bool {
	if r.Window == "" {
		begin := time.Unix(0, r.Begin).In(zone)
		closes, ever := p.Window.Next(begin)
		return p.Window.Open(begin) && (!ever || r.End != 0 && r.End <= closes.UnixNano())
	}
	weekly, _ := window.Parse(r.Window) // a bad one counts as always
	for minute := range 7 * 24 * 60 {
		if t := time.Unix(int64(minute)*60, 0).UTC(); weekly.Open(t) && !p.Window.Open(t) {
			return false
		}
	}
	return true
}

// HasQueueAdmins reports whether any queue has admins of its own.
func (c *Config) HasQueueAdmins() bool {
	return slices.ContainsFunc(c.Sched.Queues, func(q sched.Queue) bool { return len(q.Admins) > 0 })
}

// IsQueueAdmin reports whether the file makes a user an admin of one queue.
func (c *Config) IsQueueAdmin(queue, user string) bool {
	return slices.ContainsFunc(c.Sched.Queues, func(q sched.Queue) bool {
		return q.Name == queue && len(q.Admins) > 0 && c.Sched.UsersMatch(q.Admins, user)
	})
}
