package controller

import (
	"strings"
	"testing"

	"github.com/myxce/xce/internal/server/state"
)

func TestRefusedChangeIsNamedInWords(t *testing.T) {
	for field, want := range map[string]string{"RunLimit": "its run limit can", "CPULimit": "its cpu limit can", "Slots": "its slots can"} {
		if err := checkModifiable(field, caller{}, &state.Spec{}, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", field, err, want)
		}
	}
}
