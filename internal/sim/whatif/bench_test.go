package whatif_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/simdriver"
)

func BenchmarkReportOfATrace(b *testing.B) {
	dir := os.Getenv("XCE_TESTDATA")
	if dir == "" {
		b.Skip("set XCE_TESTDATA to the folder of real traces")
	}
	workload, err := simdriver.OpenWorkload(b.Context(), filepath.Join(dir, "traces", "KTH-SP2.swf.gz"))
	if err != nil {
		b.Fatal(err)
	}
	subject := whatif.Subject{Workload: workload}
	for b.Loop() {
		outcome, err := whatif.Trial{}.Run(b.Context(), subject, nil)
		if err != nil {
			b.Fatal(err)
		}
		summary, _ := whatif.NewSummary(subject, outcome) // Only a period can be empty.
		page, err := summary.Page(b.Context(), nil)
		if err != nil {
			b.Fatal(err)
		}
		if err := report.Write(io.Discard, page); err != nil {
			b.Fatal(err)
		}
	}
}
