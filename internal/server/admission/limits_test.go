package admission

import (
	"testing"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

func TestALimitUnderItsQueueAndProfile(t *testing.T) {
	const refused = -1
	type bound = config.Bound[int64]
	for _, c := range []struct {
		queue, app  bound
		asked, want int64
	}{
		{want: 0},
		{queue: bound{Max: 8}, want: 8},
		{queue: bound{Default: 2, Max: 8}, want: 2},
		{queue: bound{Default: 2}, asked: 9, want: 9},
		{queue: bound{Default: 2, Max: 8}, asked: 9, want: refused},
		{queue: bound{Default: 2, Max: 8}, app: bound{Default: 4}, want: 4},
		{queue: bound{Max: 8}, app: bound{Default: 4}, asked: 6, want: 6},
		{queue: bound{Max: 8}, app: bound{Default: 9}, want: refused},
		{queue: bound{Default: 5}, app: bound{Max: 3}, want: 3},
		{queue: bound{Max: 8}, app: bound{Max: 9}, want: 8},
		{app: bound{Max: 3}, want: 3},
		{app: bound{Max: 3}, asked: 4, want: refused},
	} {
		got, err := limit[int64]{"memory limit", c.queue, c.app, textui.Bytes}.apply(c.asked, &wire.Submission{})
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}
