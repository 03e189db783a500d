package view

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestJobDropsNoField(t *testing.T) {
	job := wire.Job{
		State: wire.Exited, Submitted: time.Now(), Started: time.Now(), Ended: time.Now(),
		Allocation: sched.Allocation{Hosts: []sched.Placement{{Host: "h1", Slots: 1}}}, History: []wire.JobEvent{{}},
		Forecast: &wire.Forecast{},
	}
	job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "gpu", Devices: "0"}}
	for _, holder := range []any{&job, &job.Labels} {
		for field, value := range reflect.ValueOf(holder).Elem().Fields() {
			if value.Kind() == reflect.String && value.IsZero() {
				value.SetString("the " + field.Name)
			} else if value.CanInt() {
				value.SetInt(int64(time.Second))
			}
		}
	}
	view := NewJob(job)
	for field, value := range reflect.ValueOf(view).Fields() {
		if value.IsZero() {
			t.Errorf("%s is not set", field.Name)
		}
	}
	text, err := json.Marshal(view)
	for label := range reflect.TypeFor[wire.Labels]().Fields() {
		if !strings.Contains(string(text), "the "+label.Name) {
			t.Errorf("the label %s is not in %s (%v)", label.Name, text, err)
		}
	}
}
