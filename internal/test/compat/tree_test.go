package compat

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDifferences(t *testing.T) {
	type pair struct{ In, Out int }
	type other pair
	type renamedPair pair
	type union interface{}
	released := Describe([]union{pair{1, 2}, other{3, 4}})
	for name, c := range map[string]struct {
		first union
		want  []string
	}{
		"same":          {first: pair{1, 2}},
		"arm renamed":   {first: renamedPair{1, 2}},
		"field added":   {first: struct{ In, New, Out int }{1, 9, 2}},
		"field renamed": {first: struct{ In, Output int }{1, 2}},
		"zeroed":        {pair{In: 1}, []string{"[0].out was 2, and is zero"}},
		"swapped":       {pair{2, 1}, []string{"[0].in was 1, and is 2", "[0].out was 2, and is 1"}},
		"other arm":     {other{1, 2}, []string{"[0] was the arm pair, and is other"}},
		"no arm":        {nil, []string{"[0] was the arm pair, and is zero"}},
		"dropped":       {struct{ In, Output int }{1, 0}, []string{"[0].out is gone, and no new field has its value"}},
	} {
		today := Describe([]union{c.first, other{3, 4}})
		if c.first != nil && today.Items[0].Arm == "" {
			today.Items[0].Arm = "pair" // a struct literal's type has no name
		}
		if diff := cmp.Diff(c.want, Differences(released, today)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
