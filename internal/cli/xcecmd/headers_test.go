//go:build linux

package xcecmd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr/resreq"
)

// TestPublicScripts holds --dry-run against a plain reading, by regular expressions, of scripts from real sites.
func TestPublicScripts(t *testing.T) {
	t.Parallel()
	data := os.Getenv("XCE_TESTDATA")
	if data == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(data, "bsub-headers", "*.sh"))
	if len(paths) == 0 {
		t.Fatalf("no scripts under %s", data)
	}
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		out := clustertest.Run(t, clustertest.Command(t, "xce", "submit", "--dry-run", path))
		var got plan
		if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil {
			t.Errorf("%s: %s", path, out.Stderr)
			continue
		}
		want := plainReading(t, string(script))
		got = plan{Queue: got.Queue, Slots: got.Slots, RunLimitSeconds: got.RunLimitSeconds, Requirement: canonical(t, got.Requirement)}
		if d := cmp.Diff(want, got); d != "" {
			t.Errorf("%s:\n%s", path, d)
		}
	}
}

func plainReading(t *testing.T, script string) plan {
	want, gpus := plan{Slots: 1}, ""
	var requirements []string
	option := regexp.MustCompile(`-(\w+) +("[^"]*"|'[^']*'|\S+)`)
	for _, line := range regexp.MustCompile(`(?m)^#BSUB[^#\n]*`).FindAllString(script, -1) {
		for _, match := range option.FindAllStringSubmatch(line, -1) {
			switch value := strings.Trim(match[2], `"'`); match[1] {
			case "q":
				want.Queue = value
			case "n":
				want.Slots, _ = strconv.Atoi(strings.Split(value, ",")[0])
			case "nnodes":
				want.Slots, _ = strconv.Atoi(value)
				requirements = append(requirements, "span[ptile=1]")
			case "W":
				for part := range strings.SplitSeq(value, ":") {
					n, _ := strconv.ParseFloat(part, 64)
					want.RunLimitSeconds = 60 * (want.RunLimitSeconds + n)
				}
			case "R":
				requirements = append(requirements, value)
			case "gpu":
				if gpus = "rusage[gpu=1/host]"; strings.Contains(value, "/task") {
					gpus = "rusage[gpu=1/task]"
				}
				for _, setting := range regexp.MustCompile(`(mode|j_exclusive)=\w+`).FindAllString(value, -1) {
					gpus += " gpu[" + setting + "]"
				}
			}
		}
	}
	want.Requirement = canonical(t, append(requirements, gpus)...)
	return want
}

func canonical(t *testing.T, texts ...string) string {
	t.Helper()
	requirement, err := resreq.Parse(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return requirement.String()
}
