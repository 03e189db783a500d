package fleet

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/resmgr"
)

func TestGPUsKeepTheirIDs(t *testing.T) {
	old := []resmgr.GPU{{ID: "0", UUID: "a"}, {ID: "1", UUID: "b"}}
	found := []resmgr.GPU{{ID: "0", UUID: "b"}, {ID: "1", UUID: "c"}, {ID: "2", UUID: "d"}}
	want := []resmgr.GPU{{ID: "1", UUID: "b"}, {ID: "c", UUID: "c"}, {ID: "2", UUID: "d"}}
	if diff := cmp.Diff(want, withOldIDs(found, old)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
