package bsub

import (
	"fmt"
	"strings"
)

// Help lists the options for a command's help, a line for each that is acted on.
func Help() string {
	var text strings.Builder
	var ignored []string
	for _, o := range Options() {
		if o.Ignored {
			ignored = append(ignored, o.Name)
		} else {
			fmt.Fprintf(&text, "  %-19s %s\n", o.Name+" "+o.Value, o.Help)
		}
	}
	text.WriteString("\nThese are accepted with a warning, and not acted on:")
	const perLine = 14
	for i, name := range ignored {
		if i%perLine == 0 {
			text.WriteString("\n ")
		}
		text.WriteString(" " + name)
	}
	return text.String()
}
