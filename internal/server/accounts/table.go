package accounts

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// MaxRows bounds the memory of a report.
const MaxRows = 50_000

// The keys that a report can be grouped by, as places in a rowKey.
const (
	byUser = iota
	byProject
	byQueue
	byGroup
	byJobGroup
	byMonth
	keyCount
)

var keyNames = []string{"user", "project", "queue", "group", "job_group", "month"}

// DefaultProject is LSF's name for the project of a job that names none.
const DefaultProject = "default"

type rowKey [keyCount]string

// A table adds uses to their rows. After its first error it takes no new rows.
type table struct {
	query        wire.ReportQuery
	since, until int64
	// by has the places of the query's keys.
	by      []int
	groupOf func(user string) string
	groups  map[string]string
	// zone is nil unless months are told apart. month is the one that was last needed.
	zone  *time.Location
	month month

	rows map[rowKey]*row
	err  error
}

type month struct {
	name        string
	from, until int64
}

func newTable(q wire.ReportQuery, since, until int64, groupOf func(string) string) (*table, error) {
	t := &table{query: q, since: since, until: until, groupOf: groupOf, groups: map[string]string{}, rows: map[rowKey]*row{}}
	for _, name := range q.By {
		place := slices.Index(keyNames, name)
		if place < 0 {
			return nil, wire.ErrInvalid.Errorf("a report cannot be grouped by %.40q: the keys are %s%s",
				name, strings.Join(keyNames, ", "), textui.DidYouMean(name, keyNames))
		}
		if slices.Contains(t.by, place) {
			return nil, wire.ErrInvalid.Errorf("the key %s is given twice", name)
		}
		t.by = append(t.by, place)
	}
	if !slices.Contains(t.by, byMonth) {
		return t, nil
	}
	var err error
	if t.zone, err = time.LoadLocation(cmp.Or(q.Zone, "Local")); err != nil {
		return nil, wire.ErrInvalid.Errorf("the controller does not know the time zone %.80q", q.Zone)
	}
	return t, nil
}

// add gives each month its share of the part of a use that is in the period.
func (t *table) add(u *state.Use) {
	key, wanted := t.keyOf(&u.Payer)
	if !wanted {
		return
	}
	for from := max(u.From, t.since); from <= u.To && from < t.until; {
		m := t.monthAt(from)
		until := min(m.until, t.until)
		key[byMonth] = m.name
		if counts(u, from) {
			t.row(key).add(u, from, until)
		}
		from = until
	}
}

// counts is false for a use that ends just as the time from begins, and has nothing to show for that instant.
func counts(u *state.Use, from int64) bool {
	return from < u.To || from == u.From || u.Done+u.Exited > 0
}

func (t *table) keyOf(p *state.Payer) (key rowKey, wanted bool) {
	all := rowKey{byUser: p.User, byProject: cmp.Or(p.Project, DefaultProject), byQueue: p.Queue, byGroup: p.UserGroup, byJobGroup: p.JobGroup}
	for _, place := range t.by {
		key[place] = all[place]
		if place == byGroup && p.UserGroup == "" {
			key[place] = t.defaultGroup(p.User)
		}
	}
	is := func(asked string, place int) bool { return asked == "" || asked == all[place] }
	return key, is(t.query.User, byUser) && is(t.query.Project, byProject) && is(t.query.Queue, byQueue)
}

func (t *table) defaultGroup(user string) string {
	group, known := t.groups[user]
	if !known {
		group = t.groupOf(user)
		t.groups[user] = group
	}
	return group
}

// monthAt returns all of time, without a name, if months are not told apart.
func (t *table) monthAt(at int64) month {
	if t.zone == nil {
		return month{until: math.MaxInt64}
	}
	if at < t.month.from || at >= t.month.until {
		day := time.Unix(0, at).In(t.zone)
		first := func(later time.Month) int64 { return firstInstant(day.Year(), day.Month()+later, t.zone) }
		t.month = month{name: day.Format("2006-01"), from: first(0), until: max(first(1), at+1)}
	}
	return t.month
}

// firstInstant allows for zones in which summer time has skipped a month's first midnight.
func firstInstant(year int, m time.Month, zone *time.Location) int64 {
	first := time.Date(year, m, 1, 0, 0, 0, 0, zone)
	if first.Day() != 1 {
		_, first = first.ZoneBounds()
	}
	return first.UnixNano()
}

func (t *table) row(key rowKey) *row {
	r := t.rows[key]
	switch {
	case r != nil:
		return r
	case len(t.rows) == MaxRows:
		t.err = wire.ErrLimit.Errorf("the report has more than %d rows: group it by fewer keys, or ask for less", MaxRows)
		return &row{}
	}
	r = &row{}
	for _, place := range t.by {
		r.Keys = append(r.Keys, key[place])
	}
	t.rows[key] = r
	return r
}

func (t *table) sortedRows() (rows []wire.ReportRow) {
	for _, r := range slices.SortedFunc(maps.Values(t.rows), func(a, b *row) int { return slices.Compare(a.Keys, b.Keys) }) {
		rows = append(rows, r.finish())
	}
	return rows
}
