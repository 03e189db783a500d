package bsub

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/myxce/xce/internal/textui"
)

// MaxScriptBytes is the size of the largest script.
const MaxScriptBytes = 4 << 20

// script is a job script as sh will see it, with its directives.
type script struct {
	directives
	text string
	// cleaned says that text differs from the file.
	cleaned bool
}

func readScript(name string, r io.Reader) (script, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxScriptBytes+1))
	if err != nil {
		return script{}, err
	}
	if len(raw) > MaxScriptBytes {
		return script{}, fmt.Errorf("%s is too large for a job script: the limit is %d MB", name, MaxScriptBytes>>20)
	}
	text := unixText(raw)
	if firstLine, _, _ := strings.Cut(text, "\n"); strings.ContainsRune(firstLine, 0) {
		return script{}, fmt.Errorf("%s is not a job script: it is not text", name)
	}
	d, err := readDirectives(name, text)
	// The kernel sees a #! line only at the very start.
	if trimmed := strings.TrimLeftFunc(text, isBlank); strings.HasPrefix(trimmed, "#!") {
		text = trimmed
	} else if line := lateInterpreterLine(text); line > 0 {
		d.warnings = append(d.warnings, Place{File: name, Line: line}.prefix()+"#! counts only on the first line, so sh runs this script")
	}
	return script{directives: d, text: text, cleaned: text != string(raw)}, err
}

// lateInterpreterLine returns the number of a #! line among the comments that start text, or 0.
func lateInterpreterLine(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		switch number, line = number+1, strings.TrimSpace(line); {
		case strings.HasPrefix(line, "#!/"):
			return number
		case line != "" && line[0] != '#':
			return 0
		}
	}
	return 0
}

// unixText undoes what Windows and old Mac editors do to a script, since sh would choke on it.
func unixText(raw []byte) string {
	text := strings.TrimPrefix(string(raw), "\ufeff")
	if bytes.HasPrefix(raw, []byte{0xff, 0xfe}) {
		text = decodeUTF16(raw[2:], binary.LittleEndian)
	} else if bytes.HasPrefix(raw, []byte{0xfe, 0xff}) {
		text = decodeUTF16(raw[2:], binary.BigEndian)
	}
	switch {
	case strings.ContainsRune(text, 0): // a self-extracting script's payload must stay whole
		return text
	case !strings.Contains(text, "\n"):
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func decodeUTF16(raw []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// scriptFile is a script that a command's first word names.
type scriptFile struct {
	script
	path       string
	executable bool
}

// openScriptFile returns the script that name stands for in dir, or nil if name is a program or shell text.
func openScriptFile(name, dir string) (*scriptFile, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, name)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file := &scriptFile{path: path, executable: info.Mode()&0o111 != 0}
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
	}
	if file.executable && (err != nil || info.Size() > MaxScriptBytes || isBinary(f)) {
		return nil, nil
	}
	if err == nil {
		file.script, err = readScript(name, f)
	}
	if file.count == 0 && !strings.Contains(name, "/") {
		if _, missing := exec.LookPath(name); missing == nil {
			return nil, nil // a file that happens to be called "hostname" must not hide the program
		}
	}
	return file, err
}

// isMissingFile reports whether name looks like a file's, as job.lsf and bin/sim do, and neither dir nor $PATH has it.
func isMissingFile(name, dir string) bool {
	if !strings.ContainsAny(name, "./") || textui.ShellQuote(name) != name || exists(absolute(name, dir)) {
		return false
	}
	_, err := exec.LookPath(name)
	return err != nil
}

func isBinary(f *os.File) bool {
	var head [256]byte
	n, _ := f.ReadAt(head[:], 0)
	return strings.ContainsRune(unixText(head[:n]), 0)
}

// isJobScript tells a file written for submission from a program that happens to be a script.
func (f *scriptFile) isJobScript() bool { return f.count > 0 || !f.executable || f.cleaned }

// command returns the words that run the file where it is.
func (f *scriptFile) command() []string {
	var words []string
	firstLine, _, _ := strings.Cut(f.text, "\n")
	line, named := strings.CutPrefix(firstLine, "#!")
	interpreter := strings.Fields(line)
	switch {
	case named && len(interpreter) > 0 && interpreter[0] == "/bin/sh" && exportsFunctions():
		words = append([]string{"sh"}, interpreter[1:]...) // which means the job's shell, where /bin/sh might drop them
	case f.executable:
	case named:
		words = interpreter
	default:
		words = []string{"sh"}
	}
	return append(words, f.path)
}

// exportsFunctions reports whether bash has put any function, such as module, in this process's environment.
func exportsFunctions() bool {
	return slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "BASH_FUNC_") })
}
