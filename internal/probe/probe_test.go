package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

var kinds = map[string]resmgr.Kind{"n": resmgr.KindNumber, "b": resmgr.KindBool, "s": resmgr.KindString}

func TestParseLine(t *testing.T) {
	for line, want := range map[string]string{
		"3 n 1.5 b 1 s r1":       "[{n 1.5} {b true} {s r1}]",
		"\ufeff 1\tn  2 \r":      "[{n 2}]",
		"":                       "[]",
		"3 other 1 b - n 4":      "[{n 4}]",
		"2 n 1":                  "is not a count followed by",
		"license server is down": "is not a count followed by",
		"1 n NaN":                `resource n: "NaN" is not a number`,
		"1 b 2":                  "is not 0 or 1",
	} {
		values, err := parseLine(line, kinds)
		got := fmt.Sprint(values)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", line, got, want)
		}
	}
}

func FuzzParseLine(f *testing.F) {
	f.Add("3 n 1.5 b 1 s r1")
	f.Fuzz(func(t *testing.T, line string) {
		values, _ := parseLine(line, kinds)
		for _, v := range values {
			if v.Value.Kind != kinds[v.Name] {
				t.Errorf("%q gives %+v", line, v)
			}
		}
	})
}

// bench runs a probe of the resource n, whose command is a file that the test can replace.
type bench struct {
	*testing.T
	*Probe
	dir string
}

func newBench(t *testing.T, script string) *bench {
	t.Parallel()
	b := &bench{T: t, dir: t.TempDir()}
	b.set(script)
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	spec := agentproto.Probe{Command: "cd '" + b.dir + "' && . ./script", Resources: []string{"n"}, Interval: 20 * time.Millisecond}
	b.Probe = Start(spec, []resmgr.Definition{{Name: "n", Kind: resmgr.KindNumber}}, slog.New(slog.NewTextHandler(log, nil)), func() {})
	t.Cleanup(func() { b.Stop(); log.Close() })
	return b
}

func (b *bench) set(script string) {
	path := filepath.Join(b.dir, "script")
	if os.WriteFile(path+".new", []byte(script), 0o600) != nil || os.Rename(path+".new", path) != nil {
		b.Fatal("cannot write the script")
	}
}

func (b *bench) await(values, logged string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		log, _ := os.ReadFile(filepath.Join(b.dir, "log"))
		got := fmt.Sprint(b.Values())
		if got == values && strings.Contains(string(log), logged) {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("the values are %s, want %s and %q in the log:\n%s", got, values, logged, log)
		}
	}
}

func TestFaultsAreLoggedAndValuesDropped(t *testing.T) {
	for script, complaint := range map[string]string{
		"sleep 1000":                   "printed no value for 2s",
		"exec >&-; sleep 1000":         "printed no value for 2s",
		"yes rubbish":                  "is not a count",
		"cat /dev/zero":                "longer than 65536 bytes",
		"echo no server >&2; exit 3":   "exit status 3: no server",
		"while :; do echo 1 m 1; done": "printed no value for 2s",
	} {
		t.Run(script, func(t *testing.T) {
			b := newBench(t, "echo 1 $LSF_RESOURCES 5")
			b.await("[{n 5}]", "")
			b.set(script)
			b.await("[]", complaint)
			b.await("[]", "stale")
			b.set("echo 1 n 6")
			b.await("[{n 6}]", "")
		})
	}
}

func TestCommandMayKeepPrinting(t *testing.T) {
	b := newBench(t, "echo 1 n 1; until [ -e go ]; do echo 1 n 2; sleep 0.02; done; while :; do echo 1 n 3; sleep 0.02; done")
	b.await("[{n 2}]", "")
	if err := os.WriteFile(filepath.Join(b.dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.await("[{n 3}]", "")
}
