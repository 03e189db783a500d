package lsf

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
)

// format is the value of -o: fields as name[:[-][width]][:unit], and perhaps delimiter='c'.
type format[T any] struct {
	noun      string
	columns   []column[T]
	delimiter string
	// unkept names the fields that were asked for by name, and will always be empty.
	unkept []string
}

type column[T any] struct {
	field[T]
	fixedWidth int // 0 is as wide as the value
	right      bool
	// unit is one of sizeUnits, "S" for whichever suits, or "" for the field's own.
	unit string
}

// refuseFormatWith refuses -o and -json beside options that have layouts of their own.
func (c *call) refuseFormatWith(others ...string) error {
	if c.options.has("o", "json") && c.options.has(others...) {
		return usagef("-o and -json cannot go with -%s", strings.Join(others, " or -"))
	}
	return nil
}

// askedFormat returns the format that -o, -json or the listing's variable asks for, or nil.
func (l listing[T]) askedFormat(c *call) (*format[T], error) {
	text, given := c.options["o"]
	source := "-o"
	if !given && !c.options.has("w", "l", "UF") {
		text, source = os.Getenv(l.variable), "$"+l.variable
	}
	if !given && c.options.has("json") {
		text = cmp.Or(text, l.usual)
	}
	if !given && text == "" {
		return nil, nil
	}
	f, err := l.parseFormat(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if given && len(f.unkept) > 0 {
		c.lateWarnings = append(c.lateWarnings, "-o: XCE keeps no value for "+strings.Join(f.unkept, ", "))
	}
	return f, nil
}

func (l listing[T]) parseFormat(text string) (*format[T], error) {
	f := &format[T]{noun: l.noun, delimiter: " "}
	if before, after, found := strings.Cut(text, "delimiter="); found {
		quote := after[:min(len(after), 1)]
		delimiter, rest, closed := strings.Cut(after[len(quote):], quote)
		if !closed || delimiter == "" || quote != "'" && quote != `"` {
			return nil, fmt.Errorf("expected a delimiter in quotes, such as delimiter='|'")
		}
		f.delimiter, text = delimiter, before+" "+rest
	}
	for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		name, _, _ := strings.Cut(item, ":")
		fields := l.allFields()
		if !strings.EqualFold(name, "all") {
			named, err := l.find(name)
			if err != nil {
				return nil, err
			}
			if named.value == nil {
				f.unkept = append(f.unkept, strings.ToLower(named.heading()))
			}
			fields = []field[T]{named}
		}
		for _, field := range fields {
			column, err := parseColumn(field, item)
			if err != nil {
				return nil, err
			}
			f.columns = append(f.columns, column)
		}
	}
	if len(f.columns) == 0 {
		return nil, fmt.Errorf("expected fields, such as %q", l.usual)
	}
	return f, nil
}

// parseColumn reads what follows the name in item.
func parseColumn[T any](f field[T], item string) (c column[T], err error) {
	c.field = f
	_, layout, hasLayout := strings.Cut(item, ":")
	if !hasLayout {
		return c, nil
	}
	if unit := unitLetter(layout); unit != "" { // as in mem:G
		c.unit = unit
		return c, nil
	}
	width, unit, hasUnit := strings.Cut(layout, ":")
	c.unit = unitLetter(unit)
	if hasUnit && c.unit == "" {
		return c, fmt.Errorf("%q: expected a unit such as K, MB or G, or S for whichever suits", item)
	}
	width, c.right = strings.CutPrefix(width, "-")
	if width == "" {
		c.fixedWidth = f.width
		return c, nil
	}
	const maxWidth = 4096
	c.fixedWidth, err = strconv.Atoi(width)
	if err != nil || c.fixedWidth < 1 || c.fixedWidth > maxWidth {
		return c, fmt.Errorf("%q: expected a width from 1 to %d", item, maxWidth)
	}
	return c, nil
}

// unitLetter returns "" for text that is no unit.
func unitLetter(text string) string {
	letter := strings.TrimSuffix(strings.ToUpper(text), "B")
	if len(letter) != 1 || !strings.Contains(sizeUnits+"S", letter) {
		return ""
	}
	return letter
}

// useHMS has each length of time shown as hh:mm:ss.
func (f *format[T]) useHMS() {
	for i, c := range f.columns {
		if c.hms != nil {
			f.columns[i].value = c.hms
		}
	}
}

// has reports whether f, which may be nil, shows any of the named fields.
func (f *format[T]) has(names ...string) bool {
	return f != nil && slices.ContainsFunc(f.columns, func(c column[T]) bool { return slices.ContainsFunc(names, c.isNamed) })
}

// print prints all the rows of a listing, as lines or as JSON.
func (f *format[T]) print(c *call, rows []T) error {
	if c.options.has("json") {
		records := make([]record, len(rows))
		for i, row := range rows {
			records[i] = f.record(row)
		}
		return f.printJSON(c, records)
	}
	if !c.options.has("noheader") {
		f.printHeader(c)
	}
	for _, row := range rows {
		f.printRow(c, row)
	}
	return nil
}

func (f *format[T]) printHeader(c *call) { f.printLine(c, column[T].heading) }

func (f *format[T]) printRow(c *call, row T) {
	f.printLine(c, func(column column[T]) string {
		text := textui.Safe(orDash(column.text(row)))
		if column.keepsEnd && column.fixedWidth > 0 {
			return tail(text, column.fixedWidth)
		}
		return text
	})
}

func (f *format[T]) printLine(c *call, cell func(column[T]) string) {
	cells := make([]string, len(f.columns))
	for i, column := range f.columns {
		cells[i] = column.fit(cell(column))
	}
	fmt.Fprintln(c.out, strings.Join(cells, f.delimiter))
}

// record is a row in JSON, where every value is a string.
type record map[string]string

func (f *format[T]) record(row T) record {
	r := record{}
	for _, column := range f.columns {
		r[column.heading()] = column.text(row)
		if column.formerKey != "" {
			r[column.formerKey] = column.text(row)
		}
	}
	return r
}

// printJSON prints LSF's envelope, whose keys happen to be in the order of the alphabet.
func (f *format[T]) printJSON(c *call, records []record) error {
	return usercmd.WriteJSON(c.out, map[string]any{"COMMAND": c.Name, f.noun: len(records), "RECORDS": records})
}

func (c column[T]) text(row T) string {
	switch {
	case c.value == nil:
		return ""
	case c.unit != "" && c.bytes != nil && c.bytes(row) > 0:
		amount, unit := inUnit(c.bytes(row), c.unit)
		return amount + unit
	}
	return c.value(row)
}

func (c column[T]) fit(text string) string {
	switch {
	case c.fixedWidth == 0:
		return text
	case c.right:
		return fmt.Sprintf("%*.*s", c.fixedWidth, c.fixedWidth, text)
	}
	return fmt.Sprintf("%-*.*s", c.fixedWidth, c.fixedWidth, text)
}

const sizeUnits = "KMGTPEZ"

// inUnit rounds up to two decimals, so that no size reads as 0: 10 MB is 0.01 G.
func inUnit(bytes int64, unit string) (amount, letter string) {
	size, step := float64(bytes)/1024, 0
	for unit != sizeUnits[step:step+1] && (unit != "S" || size >= 1024) {
		size, step = size/1024, step+1
	}
	return strconv.FormatFloat(math.Ceil(size*100)/100, 'f', -1, 64), sizeUnits[step : step+1]
}
