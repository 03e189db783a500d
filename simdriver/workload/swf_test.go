package workload_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/simdriver/workload"
)

const swfJob = "1 0 -1 60 4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"

func TestSWFMachineSize(t *testing.T) {
	for header, want := range map[string]int{
		"; MaxNodes: 8\n":                 8,
		"; MaxNodes: 8(4,4)\n":            8,
		"; MaxNodes: 8\n; MaxProcs: -1\n": 8,
		"; MaxNodes: 8\n; MaxProcs: 32\n": 32,
		"; MaxProcs: 32\n; MaxNodes: 8\n": 32,
	} {
		if got := mustRead(t, header+swfJob).Hosts[0].Slots; got != want {
			t.Errorf("%q gives %d slots, want %d", header, got, want)
		}
	}
}

func TestSWFTimesMayHaveFractions(t *testing.T) {
	got := mustRead(t, "; MaxProcs: 8\n1 3999999999.25 -1 .5 4 -1 -1 -1 1.5e2\n2 0.001 -1 50.5 4 -1 -1 -1 -1.00\n")
	want := []workload.Job{
		{ID: 2, Slots: 4, Submit: time.Millisecond, Run: 50*sec + sec/2, Limit: 50*sec + sec/2},
		{ID: 1, Slots: 4, Submit: 3999999999*sec + sec/4, Run: sec / 2, Limit: 150 * sec},
	}
	if diff := cmp.Diff(want, got.Jobs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSWFJobThatWasSwappedOutCountsOnce(t *testing.T) {
	got := mustRead(t, `; MaxProcs: 8
1  0 0 30 4 -1 -1 -1 -1 -1 1
1  0 0 10 4 -1 -1 -1 -1 -1 2
1 -1 5 20 4 -1 -1 -1 -1 -1 3
2  7 0 10 2 -1 -1 -1 -1 -1 2
2 -1 5 15 2 -1 -1 -1 -1 -1 4
`)
	want := []workload.Job{{ID: 1, Slots: 4, Run: 30 * sec, Limit: 30 * sec}, {ID: 2, Slots: 2, Submit: 7 * sec, Run: 25 * sec, Limit: 25 * sec}}
	if diff := cmp.Diff(want, got.Jobs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSWFClock(t *testing.T) {
	if _, err := time.LoadLocation("Asia/Tokyo"); err != nil {
		t.Skip(err)
	}
	for header, want := range map[string]string{
		"; UnixStartTime: 1000000000\n; TimeZoneString: Asia/Tokyo\n":                   "2001-09-09T10:46:40+09:00",
		"; UnixStartTime: 1000000000\n; TimeZone: 3600\n; TimeZoneString: Asia/Tokyo\n": "2001-09-09T02:46:40+01:00",
		"; StartTime: Sun Sep  9 10:46:40 JST 2001\n; TimeZoneString: Asia/Tokyo\n":     "2001-09-09T10:46:40+09:00",
	} {
		if got := mustRead(t, header+"; MaxProcs: 8\n"+swfJob).Origin.Format(time.RFC3339); got != want {
			t.Errorf("%q starts at %s, want %s", header, got, want)
		}
	}
}
