package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const noSuchReservation = "No such advance reservation"

func addReservation(c *call) error {
	request, err := c.reservationRequest()
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	if c.options.has("R") {
		if request.Hosts, err = c.hostsInOrder(request.Hosts); err != nil {
			return err
		}
	}
	name, warnings, err := c.cluster.AddReservation(c.ctx, request)
	if err != nil {
		return err
	}
	c.printf("Reservation %s is created", name)
	c.out.Flush()
	c.Warn(warnings...)
	return nil
}

func (c *call) reservationRequest() (r wire.ReservationRequest, err error) {
	o := c.options
	r = wire.ReservationRequest{
		Name: o["N"], Description: o["d"], Users: strings.Fields(o["u"] + " " + o["g"]), Hosts: strings.Fields(o["m"]),
		WholeHosts: o["unit"] == "host", Window: o["t"], Open: o.has("o"),
	}
	switch {
	case len(c.args) > 0:
		return r, c.atMost(0)
	case o.has("s") == (len(r.Users) > 0):
		return r, usagef("expected either -s, or -u with a user or group")
	case len(r.Hosts) == 0 && !o.has("R"):
		return r, usagef("expected hosts, with -m or -R")
	case o.has("unit") && !r.WholeHosts && o["unit"] != "slot":
		return r, usagef("-unit is slot or host")
	case o.has("t") == o.has("b", "e") || o.has("b") != o.has("e"):
		return r, usagef("expected either -b and -e, or -t")
	case !o.has("s") && !o.has("n"):
		return r, usagef("expected the number of slots, with -n")
	}
	if o.has("s") && o.has("n") && !r.WholeHosts {
		c.Warn("-n is ignored: a system reservation takes every slot of its hosts")
	} else if o.has("n") {
		if r.Count, err = strconv.Atoi(o["n"]); err != nil || r.Count < 1 {
			return r, usagef("-n %s: expected a number above 0", o["n"])
		}
	}
	if o.has("t") {
		return r, nil
	}
	now := time.Now()
	if r.Begin, err = bsub.ParseMoment(o["b"], now); err != nil {
		return r, usagef("-b %s: %w", o["b"], err)
	}
	if r.End, err = bsub.ParseMoment(o["e"], now); err != nil {
		return r, usagef("-e %s: %w", o["e"], err)
	}
	if strings.Count(o["b"]+o["e"], ":") == 2 {
		r.Begin, r.End = dailyRange(r.Begin, r.End, now)
	}
	return r, nil
}

// dailyRange makes a range of the next occurrences of two times of day. They are out of order if now lies between.
func dailyRange(begin, end, now time.Time) (time.Time, time.Time) {
	switch {
	case !end.Before(begin):
		return begin, end
	case begin.Day() == now.Day():
		return begin, end.AddDate(0, 0, 1)
	}
	return now, end
}

// hostsInOrder returns the hosts that meet -R, in the order of the list that names them.
func (c *call) hostsInOrder(list []string) ([]string, error) {
	info, err := c.clusterInfo()
	if err != nil {
		return nil, err
	}
	hosts, err := c.namedHosts(list)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("no host meets -R %q", c.options["R"])
	}
	places := map[string]int{}
	for _, h := range hosts {
		places[h.Name] = slices.IndexFunc(list, func(word string) bool {
			return !strings.HasPrefix(word, "~") && info.Config.HostsMatch([]string{word}, h.Name)
		})
	}
	names := view.All(hosts, func(h wire.Host) string { return h.Name })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(places[a], places[b]) })
	return names, nil
}

func deleteReservations(c *call) (failure error) {
	if len(c.args) == 0 {
		return usagef("expected a reservation's id")
	}
	if err := c.connect(); err != nil {
		return err
	}
	for _, name := range c.args {
		if err := c.cluster.RemoveReservation(c.ctx, name); err != nil {
			c.complainf("%s: %v", name, err)
			failure = failed
		} else {
			c.printf("Reservation %s is being deleted", name)
		}
	}
	return failure
}

func showReservations(c *call) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	all, err := c.cluster.Reservations(c.ctx)
	if err != nil {
		return err
	}
	picked, err := pick(c, all, func(s sched.AdvanceReservationStatus) string { return s.Reservation.Name }, noSuchReservation)
	switch {
	case len(picked) == 0 && err == nil:
		c.complainf("No reservation found")
	case len(picked) == 0:
	case !c.options.has("l"):
		c.printTable(reservationTable(info.Config, picked...))
	default:
		return cmp.Or(c.printReservationsInFull(info.Config, picked), err)
	}
	return err
}

func reservationTable(config sched.Config, statuses ...sched.AdvanceReservationStatus) *textui.Table {
	table := newTable("RSVID TYPE USER", "NCPUS", "RSV_HOSTS TIME_WINDOW")
	for _, s := range statuses {
		r := s.Reservation
		kind, users := "user", strings.Join(r.Users, ",")
		if len(r.Users) == 0 {
			kind, users = "sys", "system"
		} else if findGroup(config.UserGroups, r.Users[0]) != nil {
			kind = "group"
		}
		used, slots := 0, 0
		hosts := make([]string, len(r.Hosts))
		for i, place := range r.Hosts {
			used, slots = used+s.Used[i], slots+s.Slots[i]
			hosts[i] = fmt.Sprintf("%s:%d/%d", place.Host, s.Used[i], s.Slots[i])
		}
		table.Row(r.Name, kind, users, fmt.Sprintf("%d/%d", used, slots), hosts[0], timeWindow(r))
		for _, host := range hosts[1:] {
			table.Row(" ", " ", " ", " ", host, " ")
		}
	}
	return table
}

// timeWindow is month/day/hour/minute at each end, or a weekly window and a star.
func timeWindow(r sched.AdvanceReservation) string {
	if r.Window != "" {
		return r.Window + " *"
	}
	moment := func(nanos int64) string {
		if nanos == 0 {
			return ""
		}
		t := time.Unix(0, nanos)
		text := fmt.Sprintf("%d/%d/%d/%d", t.Month(), t.Day(), t.Hour(), t.Minute())
		if t.Year() != time.Now().Year() {
			return strconv.Itoa(t.Year()) + "/" + text
		}
		return text
	}
	return moment(r.Begin) + "-" + moment(r.End)
}

func (c *call) printReservationsInFull(config sched.Config, statuses []sched.AdvanceReservationStatus) error {
	type group struct{ reservation, state string }
	jobs := map[group][]string{}
	for job, err := range c.cluster.Jobs(c.ctx, wire.Filter{}) {
		if err != nil {
			return err
		}
		if job.Reservation != "" {
			key := group{job.Reservation, string(job.State)}
			if strings.HasSuffix(key.state, "SUSP") {
				key.state = "SUSP"
			} else if job.State != wire.Pending {
				key.state = "RUN"
			}
			jobs[key] = append(jobs[key], job.Ref().String())
		}
	}
	for _, s := range statuses {
		r := s.Reservation
		status, kind, until := "Inactive", "CLOSED", "until it is deleted"
		if s.Active {
			status = "Active"
		}
		if r.Open {
			kind = "OPEN"
		}
		if s.Until != 0 {
			until = time.Unix(0, s.Until).Format(time.ANSIC)
		}
		listed := func(state string) string { return strings.Join(jobs[group{r.Name, state}], " ") }
		c.printTable(reservationTable(config, s))
		c.printSettings("Reservation Status", status, "Description", r.Description,
			"Next Active Period", time.Unix(0, s.From).Format(time.ANSIC)+" - "+until, "Creator", r.Creator, "Reservation Type", kind,
			"PEND Jobs", listed("PEND"), "RUN Jobs", listed("RUN"), "SUSP Jobs", listed("SUSP"),
			"Other Jobs In Its Way", strings.Join(view.All(s.Overrunning, sched.JobRef.String), " "))
		c.printf("")
	}
	return nil
}
