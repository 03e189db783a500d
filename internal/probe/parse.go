package probe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
)

const (
	// linePause holds a command that floods its output to a harmless rate.
	linePause = 10 * time.Millisecond
	maxLine   = 64 << 10
	maxValue  = 256
)

// readValues passes on the values of each line that has some, until the output ends.
func readValues(stdout io.Reader, wanted map[string]resmgr.Kind, found func([]resmgr.NameValue)) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxLine)
	for ; lines.Scan(); time.Sleep(linePause) {
		values, err := parseLine(lines.Text(), wanted)
		if err != nil {
			return err
		}
		if len(values) > 0 {
			found(values)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it printed a line longer than %d bytes", maxLine)
	}
	return lines.Err()
}

// parseLine reads "COUNT NAME VALUE ...". It skips a resource that is not wanted, because one program often
// serves several definitions, and one whose value is "-", which means that it has none.
func parseLine(line string, wanted map[string]resmgr.Kind) ([]resmgr.NameValue, error) {
	words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
	if len(words) == 0 {
		return nil, nil
	}
	count, err := strconv.Atoi(words[0])
	words = words[1:]
	if err != nil || len(words)%2 != 0 || len(words)/2 != count {
		return nil, fmt.Errorf("%.80q is not a count followed by that many names and values", line)
	}
	var values []resmgr.NameValue
	for ; len(words) > 0; words = words[2:] {
		name, text := words[0], words[1]
		kind, ok := wanted[name]
		if !ok || text == "-" {
			continue
		}
		value, err := parseValue(text, kind)
		if err != nil {
			return nil, fmt.Errorf("resource %s: %w", name, err)
		}
		values = append(values, resmgr.NameValue{Name: name, Value: value})
	}
	return values, nil
}

func parseValue(text string, kind resmgr.Kind) (resmgr.Value, error) {
	if len(text) > maxValue {
		return resmgr.Value{}, fmt.Errorf("its value is longer than %d bytes", maxValue)
	}
	switch kind {
	case resmgr.KindNumber:
		amount, err := resmgr.ParseAmount(text)
		return resmgr.Number(amount), err
	case resmgr.KindBool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return resmgr.Value{}, fmt.Errorf("%q is not 0 or 1", text)
		}
		return resmgr.Bool(b), nil
	}
	return resmgr.String(text), nil
}
