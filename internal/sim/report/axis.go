package report

import (
	"math"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
)

const day = 24 * time.Hour

// Time is cut into buckets, which bound the page's size and how far it zooms. A column of a chart is some of them.
const (
	maxBuckets = 4096
	maxColumns = 200
)

// roundWidths are those that a bucket or a column may have.
var roundWidths = []time.Duration{
	time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 20 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 4 * day, 8 * day, 16 * day, 32 * day, 64 * day, 128 * day, 256 * day, 512 * day,
}

// grid is a period in buckets of one width, the first of which starts at origin. All are in Unix nanoseconds.
type grid struct{ from, to, origin, width int64 }

func (g grid) buckets() int {
	if g.to <= g.from {
		return 0
	}
	return int((g.to - g.origin + g.width - 1) / g.width)
}

// covered is how much of a bucket lies in the period.
func (g grid) covered(bucket int) time.Duration {
	start := g.origin + int64(bucket)*g.width
	return time.Duration(min(g.to, start+g.width) - max(g.from, start))
}

// Axis is the period that all the charts of a page share.
type Axis struct {
	grid
	dated bool
	// shift turns a time into what the page shows, read as UTC. It holds throughout, whatever summer time does.
	shift int64
}

// IsDated is false for the start of a trace that does not say when it began. Its times count from its first job.
func IsDated(start time.Time) bool { return start.Year() > 1980 }

// NewAxis returns the axis of a period of a workload that begins at start. Times are shown in the zone of from.
func NewAxis(start, from, to time.Time) Axis {
	a := Axis{dated: IsDated(start), shift: -start.UnixNano()}
	if a.dated {
		_, offset := from.Zone()
		a.shift = int64(offset) * int64(time.Second)
	}
	a.from = from.UnixNano()
	a.to = max(to.UnixNano(), a.from+int64(time.Millisecond))
	for _, width := range roundWidths {
		a.width = int64(width)
		a.origin = a.from - (a.from+a.shift)%a.width
		if a.buckets() <= maxBuckets {
			break
		}
	}
	return a
}

func (a Axis) clock(at int64) time.Time { return time.Unix(0, at+a.shift).UTC() }

func (a Axis) period() string {
	text := textui.Duration(time.Duration(a.to-a.from)) + " from "
	if !a.dated {
		return text + a.moment(a.from) + ", counting from the first job"
	}
	return text + time.Unix(0, a.from).In(time.FixedZone("", int(a.shift/int64(time.Second)))).Format("Mon 2 Jan 2006, 15:04:05 -07:00")
}

// layout is exact enough to tell buckets apart.
func (a Axis) layout() string {
	switch {
	case a.width < int64(time.Second):
		return time.DateTime + ".000"
	case a.width < int64(time.Minute):
		return time.DateTime
	}
	return strings.TrimSuffix(time.DateTime, ":05")
}

// moment names a time as --since takes it.
func (a Axis) moment(at int64) string {
	if a.dated {
		return a.clock(at).Format(a.layout())
	}
	return "+" + time.Duration(at+a.shift).Truncate(time.Millisecond).String()
}

// edge is when a bucket starts.
func (a Axis) edge(bucket int) int64 {
	return min(a.to, max(a.from, a.origin+int64(bucket)*a.width))
}

// span is the buckets from one up to another.
type span struct{ from, to int }

func (a Axis) describe(s span) string {
	return a.moment(a.edge(s.from)) + " to " + a.moment(a.edge(s.to))
}

// strides are the numbers of buckets that a column may have.
func (a Axis) strides() (strides []int) {
	for _, width := range roundWidths {
		if int64(width)%a.width == 0 {
			strides = append(strides, int(int64(width)/a.width))
		}
	}
	return strides
}

// columns cuts the whole axis at round times.
func (a Axis) columns() (columns []span) {
	stride := math.MaxInt
	for _, candidate := range a.strides() {
		if a.buckets() <= candidate*maxColumns {
			stride = min(stride, candidate)
		}
	}
	first := (a.origin + a.shift) / a.width
	for from := -int(first % int64(stride)); from < a.buckets(); from += stride {
		columns = append(columns, span{max(0, from), min(a.buckets(), from+stride)})
	}
	return columns
}
