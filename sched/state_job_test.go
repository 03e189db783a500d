package sched

import (
	"reflect"
	"testing"
)

// A million jobs may wait, and the allocator's next size is 144 bytes.
func TestAJobsRecordStaysSmall(t *testing.T) {
	if size := reflect.TypeFor[job]().Size(); size > 128 {
		t.Errorf("a job takes %d bytes", size)
	}
}
