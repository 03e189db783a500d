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

func TestOptionTableHasEachFieldOnce(t *testing.T) {
	if got, want := len(OptionFields()), reflect.TypeFor[wire.Options]().NumField(); got != want {
		t.Errorf("the table has %d rows for %d fields", got, want)
	}
	for field := range reflect.TypeFor[wire.Options]().Fields() {
		shared := &wire.Options{}
		job := wire.Submission{Options: shared}
		if Lookup("Options."+field.Name).In(&job).Type() != field.Type || job.Options == shared {
			t.Errorf("%s has no row, or is set in the options of other jobs", field.Name)
		}
	}
}

func TestRequeueCodes(t *testing.T) {
	codes, err := ParseRequeueCodes("all ~1 EXCLUDE(9 10) ~2 EXCLUDE (3)")
	if err != nil || len(codes.Anywhere) != 253 || codes.Anywhere[0] != 3 || !slices.Equal(codes.Elsewhere, []int{3, 9, 10}) {
		t.Errorf("got %v, %v", codes, err)
	}
	for _, bad := range []string{"256", "-1", "some", "(3)", "EXCLUDE(3", "3)"} {
		if _, err := ParseRequeueCodes(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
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
