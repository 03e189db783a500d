//go:build linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// peakMemory samples a command as it runs, since the figure that the kernel gives at a child's exit includes its parent's.
func peakMemory(b *testing.B, args ...string) (peak figure) {
	cmd := exec.Command(args[0], args[1:]...)
	check(b, cmd.Start())
	peak.unit = "MB"
	for status := syscall.WaitStatus(0); ; time.Sleep(5 * time.Millisecond) {
		if pid, _ := syscall.Wait4(cmd.Process.Pid, &status, syscall.WNOHANG, nil); pid != 0 {
			return peak
		}
		peak.value = max(peak.value, residentBytes(b, cmd.Process.Pid, "VmHWM")/(1<<20))
	}
}

func BenchmarkTrace(b *testing.B) {
	data := os.Getenv("XCE_TESTDATA")
	if data == "" {
		b.Skip("set XCE_TESTDATA to a folder with traces/HPC2N.swf.gz")
	}
	trace := filepath.Join(data, "traces", "HPC2N.swf.gz")
	run := []string{clustertest.Binary(b, "xce-sim"), "run", "--policy", "easy", trace}
	var times []time.Duration
	oracleTimes := make([]time.Duration, 9)
	for i := range oracleTimes {
		times = append(times, timed(func() { output(b, exec.Command(run[0], run[1:]...)) }))
		if oracle := os.Getenv("XCE_ORACLE"); oracle != "" {
			oracleTimes[i] = timed(func() { output(b, exec.Command("python3", oracle, trace, "easy")) })
		}
	}
	took, baseline := milliseconds(percentile(times, 50)), milliseconds(percentile(oracleTimes, 50))
	report(b, "HPC2N under easy: time", took, "Python reference", baseline, "<= 0.167")
	report(b, "HPC2N under easy: memory", peakMemory(b, run...), "", figure{}, "< 200 MB")
}

func BenchmarkVerify(b *testing.B) {
	peak := func(rounds int64) figure {
		dir, core := b.TempDir(), sched.New()
		w, err := recording.NewWriter(dir, recording.Options{})
		check(b, err)
		w.Checkpoint(core.Checkpoint())
		for id := int64(1); id <= rounds; id++ {
			in := sched.Input{Now: id, Changes: []sched.Change{sched.Job{ID: id}}}
			if id == 1 {
				in.Changes = append(in.Changes, sched.Host{Name: "h1", Slots: 32})
			} else if id > 64 {
				in.Changes = append(in.Changes, sched.Finish{Job: sched.JobRef{ID: id - 64}, Done: true})
			}
			out, err := core.Round(in)
			check(b, err)
			if w.Record(in, out) {
				w.Checkpoint(core.Checkpoint())
			}
			if id%1000 == 0 {
				check(b, w.Flush())
			}
		}
		check(b, w.Close())
		return peakMemory(b, clustertest.Binary(b, "xce-sim"), "verify", dir)
	}
	report(b, "Memory of verify, 1,000,000 rounds", peak(1_000_000), "100,000", peak(100_000), "about 1")
}
