package lmstat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/myxce/xce/sched"
)

// job is ann's, and reserved one licence.
func job(id int64, phase Phase, hosts ...string) Job {
	return Job{Ref: sched.JobRef{ID: id}, User: "ann", Hosts: hosts, Reserved: 1, Phase: phase}
}

// report is one report, whose checkouts are "HANDLE USER HOST".
type report struct {
	jobs      []Job
	checkouts []string
	want      string
}

func TestMatch(t *testing.T) {
	unreserved := job(2, Settled, "n1")
	unreserved.Reserved = 0
	for name, reports := range map[string][]report{
		"long and short names": {{
			[]Job{job(1, Settled, "n1"), job(2, Settled, "n2.a.com"), job(3, Settled, "n3.a.com"), job(4, Settled, "10.0.0.1")},
			[]string{"a ann N1.a.com", "b ann n2", "c ann n3.b.com", "d bob n1", "e ann 10.0.0.2", "f ann n10"},
			"map[1:1 2:1], 4 outside",
		}},
		"a parallel job": {{
			[]Job{job(1, Settled, "n1", "n2"), job(2, Settled, "n1")}, []string{"a ann n1", "b ann n2"}, "map[1:1 2:1], 0 outside",
		}},
		"unreserved use": {
			{[]Job{job(1, Settled, "n1"), unreserved}, []string{"a ann n1"}, "map[1:1], 0 outside"},
			{[]Job{job(1, Settled, "n1"), unreserved}, []string{"a ann n1", "b ann n1"}, "map[1:1 2:1], 0 outside"},
		},
		"a victim is not credited with a running job's unreserved licence": {
			{[]Job{job(1, Settled, "n1"), unreserved}, []string{"a ann n1", "b ann n1"}, "map[1:1 2:1], 0 outside"},
			{[]Job{job(1, Suspended, "n1"), unreserved}, []string{"b ann n1"}, "map[2:1], 0 outside"},
		},
		"a victim keeps its licence, then hands it back as another job checks out": {
			{[]Job{job(1, Starting, "n1"), job(2, Starting, "n1")}, []string{"a ann n1", "b ann n1"}, "map[1:1 2:1], 0 outside"},
			{
				[]Job{job(1, Suspended, "n1"), job(2, Starting, "n1"), job(3, Starting, "n1")},
				[]string{"a ann n1", "b ann n1"}, "map[1:1 2:1], 0 outside",
			},
			{
				[]Job{job(1, Suspended, "n1"), job(2, Starting, "n1"), job(3, Starting, "n1")},
				[]string{"a ann n1", "c ann n1"}, "map[2:1 3:1], 0 outside",
			},
		},
		"a job that has just ended": {{
			[]Job{job(1, Ended, "n1"), unreserved, job(3, Ended, "n2")}, []string{"a ann n1", "b ann n2"}, "map[1:1 3:1], 0 outside",
		}},
	} {
		var m Matcher
		for i, r := range reports {
			var checkouts []Checkout
			for _, text := range r.checkouts {
				words := strings.Fields(text)
				checkouts = append(checkouts, Checkout{Handle: words[0], Words: words[1:], Count: 1})
			}
			held, outside := m.Match(checkouts, r.jobs)
			if got := fmt.Sprintf("%v, %d outside", held, len(outside)); got != r.want {
				t.Errorf("%s, report %d: got %s, want %s", name, i+1, got, r.want)
			}
		}
	}
}
