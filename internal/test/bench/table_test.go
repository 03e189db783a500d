//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/textui"
)

var (
	table   = textui.NewTable("WORK", "XCE", "BASELINE", "RATIO", "TARGET")
	hasRows bool
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == standInsArg {
		runRack(os.Args[2:]) // until it is killed
	}
	// The programs are built as a release builds them.
	_ = os.Setenv("CGO_ENABLED", "0")
	_ = os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -tags=urfave_cli_no_docs")
	code := m.Run()
	if hasRows {
		fmt.Println()
		_ = table.Write(os.Stdout)
	}
	os.Exit(code)
}

// figure is a measurement. Its value is 0 if it could not be taken.
type figure struct {
	value float64
	unit  string
}

func (f figure) String() string {
	if f.value == 0 {
		return ""
	}
	digits := 0
	for limit := 100.0; f.value < limit && digits < 3; limit /= 10 {
		digits++
	}
	return strings.TrimSpace(strconv.FormatFloat(f.value, 'f', digits, 64) + " " + f.unit)
}

func milliseconds(d time.Duration) figure {
	return figure{float64(d) / float64(time.Millisecond), "ms"}
}

func rate(count int, d time.Duration) figure { return figure{float64(count) / d.Seconds(), "/s"} }

// report adds a row. It never fails the run: a missed target is a figure to read.
func report(b *testing.B, work string, xce figure, baselineName string, baseline figure, target string) {
	against, ratio := "", figure{}
	if baseline.value != 0 {
		against, ratio = baselineName+": "+baseline.String(), figure{value: xce.value / baseline.value}
	} else if baselineName != "" {
		against = baselineName + ": not run"
	}
	table.Row(work, xce.String(), against, ratio.String(), target)
	hasRows = true
	b.Logf("%s: %s %s", work, xce, against)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func sample(count int, work func()) []time.Duration {
	times := make([]time.Duration, count)
	for i := range times {
		times[i] = timed(work)
	}
	return times
}

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)*p/100]
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func output(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// residentBytes reads VmRSS or its peak, VmHWM, of a running process.
func residentBytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(b, err)
	_, rest, found := strings.Cut(string(status), field+":")
	if !found {
		return 0 // It has just exited.
	}
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	check(b, err)
	return kilobytes * 1024
}
