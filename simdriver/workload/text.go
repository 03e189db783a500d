package workload

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is how much of a file is examined to find its format.
const headBytes = 64 << 10

// decode undoes gzip and UTF-16.
func decode(r io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(r, headBytes)
	if startsWith(text, "\x1f\x8b") {
		unzipped, err := gzip.NewReader(text)
		if err != nil {
			return nil, readError(err)
		}
		text = bufio.NewReaderSize(unzipped, headBytes)
	}
	if startsWith(text, "\xff\xfe") || startsWith(text, "\xfe\xff") {
		text = bufio.NewReaderSize(transform.NewReader(text, unicode.BOMOverride(transform.Nop)), headBytes)
	}
	return text, nil
}

func startsWith(text *bufio.Reader, prefix string) bool {
	head, _ := text.Peek(len(prefix)) // A failure to read comes again at the next read.
	return string(head) == prefix
}

func readError(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed file is cut short")
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("a line is longer than the limit of %d MB", maxRecordBytes>>20)
	}
	return err
}

// otherKinds recognises the files that are most often given in place of a trace.
var otherKinds = []struct{ pattern, name string }{
	{`\APK\x03\x04`, "a zip archive or a spreadsheet; unpack it first"},
	{`\ABZh[1-9]`, "bzip2 data; decompress it first"},
	{`\A\(\x{fffd}/\x{fffd}`, "zstd data; decompress it first"},
	{`\A.7zXZ\x00`, "xz data; decompress it first"},
	{`\A(?s:.{257})ustar`, "a tar archive; unpack it first"},
	{`\AXCE-REC\n`, "a recording that is compressed or comes through a pipe; give it as a plain file"},
	{`\x00`, "binary data"},
	{`(?m)^"JOB_(NEW|START|STATUS)" `, "LSF's lsb.events; use lsb.acct from the same folder"},
	{`(?m)^\S+:"JOB_FINISH" `, "grep's output, with a prefix on each record; use grep -h"},
	{`(?m)^(#!|#BSUB)`, "a job script"},
	{`\A\s*<`, "HTML or XML"},
	{`\A\s*[{\[]`, "JSON"},
	{`(?m)^(policy|queues|hosts|resources|limits):`, "a YAML configuration"},
	{`\A.*\b[Jj]ob_?(id|ID)[,|]`, "a CSV file or a table of jobs"},
}

// detect finds the format from the first line that only one of the two can hold.
func detect(text *bufio.Reader) (Format, error) {
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", readError(err)
	}
	if len(trimLine(head)) == 0 {
		return "", fmt.Errorf("%w: it is empty", ErrFormat)
	}
	if bytes.IndexByte(head[:min(len(head), 512)], 0) < 0 {
		switch {
		case bytes.Contains(head, []byte("JOB_FINISH")) && regexp.MustCompile(`(?m)(^|\r)[\s\x{feff}]*"JOB_FINISH"\s`).Match(head):
			return LSBAcct, nil
		case regexp.MustCompile(`(?m)\A[\s\x{feff}]*;|;\s*Max(Procs|Nodes)\s*:|^\s*(-?\d+(\.\d+)?[ \t]+){8}-?\d`).Match(head):
			return SWF, nil
		}
	}
	for _, kind := range otherKinds {
		if regexp.MustCompile(kind.pattern).Match(head) {
			return "", fmt.Errorf("%w: it looks like %s", ErrFormat, kind.name)
		}
	}
	return "", ErrFormat
}

// lines yields a text's lines, whether they end in LF, CRLF or CR, and counts them.
type lines struct {
	scanner *bufio.Scanner
	number  int
}

func newLines(text io.Reader) *lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, headBytes), maxRecordBytes)
	scanner.Split(splitLine)
	return &lines{scanner: scanner}
}

// next returns the next line without the blanks around it. The line is valid until the following call.
func (l *lines) next() ([]byte, bool) {
	if !l.scanner.Scan() {
		return nil, false
	}
	l.number++
	return trimLine(l.scanner.Bytes()), true
}

// finish returns what stopped the reading, if anything did. A failure to read comes before a fault in the
// line, which it may have cut in two.
func (l *lines) finish(fault error) error {
	if err := l.scanner.Err(); err != nil {
		return fmt.Errorf("after line %d: %w", l.number, readError(err))
	}
	if fault != nil {
		return fmt.Errorf("line %d: %w", l.number, fault)
	}
	return nil
}

func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := lineEnd(data)
	switch {
	case end < 0:
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	case data[end] == '\n' || end+1 < len(data) || atEOF:
		return end + 1, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// lineEnd returns the index of the first CR or LF, or -1. It searches in steps, as a text may have none of one kind.
func lineEnd(data []byte) int {
	const step = 256
	for from := 0; from < len(data); from += step {
		part := data[from:min(from+step, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		}
		if end >= 0 {
			return from + end
		}
	}
	return -1
}

// trimLine also removes a byte order mark, which joined files have in mid-text, and DOS's end-of-file mark.
func trimLine(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	return bytes.TrimSpace(bytes.TrimSuffix(line, []byte("\x1a")))
}

// parseWhole reads a whole number of up to 18 digits, which may be written as 12.0.
func parseWhole(text []byte) (n int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	digits := 0
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(text[digits]-'0')
	}
	if negative {
		n = -n
	}
	rest := text[digits:]
	whole := len(rest) == 0 || rest[0] == '.' && len(bytes.TrimLeft(rest[1:], "0")) == 0
	return n, whole && 0 < digits && digits <= 18
}
