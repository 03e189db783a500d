package lsf

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/sched"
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
	names = slices.Concat(names, fieldNames(jobListing), fieldNames(queueListing(sched.Config{})),
		fieldNames(batchHostListing(sched.Config{})), fieldNames(staticHostListing), fieldNames(loadListing(sched.Config{})))
	for _, name := range names {
		if !regexp.MustCompile("[`\\s]" + name + "[`\\s]").Match(manual) {
			t.Errorf("the manual does not name %s", name)
		}
	}
}

func fieldNames[T any](l listing[T]) (names []string) {
	for _, f := range l.allFields() {
		names = append(names, strings.ToLower(f.heading()))
	}
	return names
}
