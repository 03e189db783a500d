package lsf

import (
	"os"
	"regexp"
	"testing"

	"github.com/myxce/xce/internal/cli/bsub"
)

func TestManualNamesEveryCommandOptionAndField(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/lsf.md")
	if err != nil {
		t.Fatal(err)
	}
	names := Names()
	for _, option := range bsub.Options() {
		names = append(names, option.Name)
	}
	for _, field := range jobFields {
		names = append(names, field.name)
	}
	for _, name := range names {
		if !regexp.MustCompile("[`\\s]" + name + "[`\\s]").Match(manual) {
			t.Errorf("the manual does not name %s", name)
		}
	}
}
