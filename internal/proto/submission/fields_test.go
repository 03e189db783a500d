package submission

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

func TestTableHasEachFieldOnce(t *testing.T) {
	var want, got []string
	for field := range reflect.TypeFor[wire.Submission]().Fields() {
		if field.Name != "Labels" {
			want = append(want, field.Name)
			continue
		}
		for label := range field.Type.Fields() {
			want = append(want, "Labels."+label.Name)
		}
	}
	for _, field := range Fields() {
		got = append(got, field.Name)
		if kind := field.In(&wire.Submission{}).Kind(); field.MaxSize > 0 && kind != reflect.String {
			t.Errorf("%s is no text, but has a size", field.Name)
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("the table has\n%v, and a submission\n%v", got, want)
	}
}

func TestAnOlderLevelGetsWhatItKnows(t *testing.T) {
	got := wire.Submission{Nodes: 2, GPUs: wire.GPUs{Count: 1}, Labels: wire.Labels{JobGroup: "/a"}}
	warnings, err := ForLevel(&got, version.First)
	want := wire.Submission{Slots: 2, Exclusive: true, Requirements: []string{"span[ptile=1]", "rusage[gpu=1/host]"}}
	if err != nil || !reflect.DeepEqual(got, want) || len(warnings) != 1 || !strings.Contains(warnings[0], "job group") {
		t.Errorf("got %+v, %q, %v", got, warnings, err)
	}
}
