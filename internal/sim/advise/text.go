package advise

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/internal/textui"
)

// WriteText prints the ranking, what does not help, and then the details and lines of each remedy.
func (f *Findings) WriteText(w io.Writer) error {
	var b bytes.Buffer
	for _, line := range [][2]string{
		{"Workload", f.subject.Describe()}, {"Today", f.describeToday()}, {"Waits for", f.today.split.Describe(causesShown)},
		{"Tried", textui.Count(f.simulations, "simulation")},
	} {
		fmt.Fprintf(&b, "%-11s%s\n", line[0], textui.Safe(line[1]))
	}
	for _, note := range f.allNotes() {
		fmt.Fprintf(&b, "Note: %s.\n", textui.Safe(note))
	}
	if len(f.advice) == 0 {
		fmt.Fprintf(&b, "\n%s\n", f.noAdvice())
	}
	for _, table := range []report.Table{f.adviceTable(), f.futileTable()} {
		if len(table.Rows) == 0 {
			continue
		}
		if err := whatif.WriteTable(&b, table); err != nil {
			return err
		}
	}
	listings := f.listings()
	for _, listing := range listings {
		writeListing(&b, listing)
	}
	if len(listings) > 0 {
		fmt.Fprintf(&b, "\n%s\n", textui.Safe(f.howToTry()))
	}
	_, err := b.WriteTo(w)
	return err
}

func writeListing(b *bytes.Buffer, listing report.Listing) {
	fmt.Fprintf(b, "\n%s\n", textui.Safe(listing.Title))
	for _, note := range listing.Notes {
		fmt.Fprintf(b, "  %s\n", textui.Safe(note))
	}
	for line := range strings.Lines(textui.SafeLines(listing.Lines)) {
		b.WriteString("    " + line)
	}
}
