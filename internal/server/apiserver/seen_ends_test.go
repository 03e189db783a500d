package apiserver

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

func TestTheSummaryListsEndsOfAnyAge(t *testing.T) {
	for _, c := range []struct {
		name  string
		isOld bool
		want  []int64
	}{
		// The controller's own latest are 1, 2 and 3.
		{"before the controller's", false, []int64{12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 1, 2, 3}},
		{"under an older leader", true, []int64{11, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 1}},
	} {
		cluster := newFakeCluster(1, 3)
		cluster.isOld = c.isOld
		cluster.jobs[0].State, cluster.jobs[0].Ended = wire.Done, time.Now()
		base := serve(t, cluster, Options{})
		for id := int64(5); id < 30; id++ {
			cluster.events <- wire.Event{Job: &wire.Job{ID: id, State: wire.Exited, Ended: time.Now().Add(-time.Hour)}}
		}
		cluster.events <- wire.Event{Job: &cluster.jobs[0]}
		cluster.events <- wire.Event{Job: &wire.Job{ID: 20, State: wire.Pending}}
		cluster.events <- wire.Event{Job: &cluster.jobs[1]} // Once this is taken, all before it have been noted.

		var got struct {
			RecentlyEnded []view.Job `json:"recently_ended"`
		}
		_, body := get(t, base+"/api/v1/summary")
		if err := json.Unmarshal([]byte(body), &got); err != nil {
			t.Fatal(err)
		}
		if ids := view.All(got.RecentlyEnded, func(j view.Job) int64 { return j.ID }); !slices.Equal(ids, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, ids, c.want)
		}
	}
}
