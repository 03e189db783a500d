//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
)

// BenchmarkPack has single calls and packs take turns. The jobs are held, and each has its own name, output and command.
func BenchmarkPack(b *testing.B) {
	const turns, calls, lines = 5, 100, 10_000
	c := clustertest.Start(b, clustertest.Options{Config: thirtyTwoSlots})
	bsub, bin := bsubOf(b, c), clustertest.TempDir(b)
	output(b, c.Command("xce", "link", bin))
	timePack := func(options func(line int) string) time.Duration {
		var text strings.Builder
		for i := range lines {
			fmt.Fprintf(&text, "-H %s -R 'rusage[mem=100]' -o out.%d true %[2]d\n", options(i), i)
		}
		file := filepath.Join(c.WorkDir, "pack")
		check(b, os.WriteFile(file, []byte(text.String()), 0o600))
		cmd := exec.Command(filepath.Join(bin, "bsub"), "-pack", file)
		cmd.Dir, cmd.Env = c.WorkDir, append(os.Environ(), "XCE_DIR="+c.Dir)
		return timed(func() { output(b, cmd) })
	}
	var single, plain, chained time.Duration
	for turn := range turns {
		single += sum(sample(calls, func() { bsub("-H") }))
		plain += timePack(func(i int) string { return fmt.Sprintf("-J plain%d-%d", turn, i) })
		chained += timePack(func(i int) string {
			if i%10 == 0 {
				return fmt.Sprintf("-J step%d-%d", turn, i)
			}
			return fmt.Sprintf("-J step%d-%d -w done(step%[1]d-%[3]d)", turn, i, i-1)
		})
	}
	baseline := rate(turns*calls, single)
	report(b, "bsub -pack, 10,000 lines", rate(turns*lines, plain), "single calls", baseline, ">= 30")
	report(b, "bsub -pack, chains of 10 by name", rate(turns*lines, chained), "single calls", baseline, ">= 30")
}
