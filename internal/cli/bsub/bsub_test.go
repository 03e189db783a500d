package bsub

import (
	"encoding/binary"
	"flag"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func read(script string, args ...string) (Request, error) {
	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.Bool("json", false, "")
	line, err := ParseArgs(args, own)
	if err != nil {
		return Request{}, err
	}
	return line.Read(strings.NewReader(script))
}

func mustRead(t *testing.T, script string, args ...string) Request {
	t.Helper()
	r, err := read(script, args...)
	if err != nil {
		t.Fatalf("%q %q: %v", script, args, err)
	}
	return r
}

func diff(want, got wire.Submission) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(wire.Submission{}, "Script"))
}

func TestDirectives(t *testing.T) {
	type sub = wire.Submission
	for line, want := range map[string]sub{
		`-J "n[1-100:2, 200]%10"`:                 {Name: "n", Array: []sched.Range{{First: 1, Last: 100, Step: 2}, {First: 200, Last: 200, Step: 1}}, Throttle: 10},
		`-J "a: b,c=(d)" -Jd two words`:           {Name: "a: b,c=(d)", Description: "two words"},
		`-J "Ann’s #1"`:                           {Name: "Ann’s #1"},
		`-W 15 -n 2,8`:                            {RunLimit: 15 * time.Minute, Slots: 2, MaxSlots: 8},
		`-W 168:00 -c 1:90/hostA`:                 {RunLimit: 168 * time.Hour, CPULimit: 150 * time.Minute},
		`-W 0.5 # it's short`:                     {RunLimit: 30 * time.Second},
		`-W 1:00# comment`:                        {RunLimit: time.Hour},
		`-M8000 -qshort -n4 -oout.txt`:            {MemoryLimit: "8000", Queue: "short", Slots: 4, Stdout: "out.txt"},
		`-M 4 GB -M 1`:                            {MemoryLimit: "4GB"},
		`-M 4G!`:                                  {MemoryLimit: "4G"},
		`-q a -q "b c"`:                           {Queue: "b"},
		`-oo a -o b -e c -eo d`:                   {Stdout: "b", Stderr: "d", TruncateStderr: true},
		`-xr -H -sp 12`:                           {Exclusive: true, Rerunnable: true, Held: true, Priority: 12},
		`-r -rn -N`:                               {NoReport: true, Options: &wire.Options{MailAtEnd: true}},
		`-m h1+2 others -P "" -G g`:               {Hosts: []string{"h1+2", "others"}, UserGroup: "g"},
		`-w done(1) && ended(b) -i in`:            {Dependency: "done(1) && ended(b)", Stdin: "in"},
		`-E "test -d \"a b\"" -Ep x`:              {PreExec: `test -d "a b"`, PostExec: "x"},
		`-Is -L /bin/bash -cwd d`:                 {Interactive: true, Terminal: true, LoginShell: "/bin/bash", Dir: "d"},
		`-R gpu -R 'span[hosts=1]'`:               {Requirements: []string{"gpu", "span[hosts=1]"}},
		`-R select[hname != 'n-1'] rusage[mem=1]`: {Requirements: []string{"select[hname != 'n-1'] rusage[mem=1]"}},
		`-gpu -`:                        {Requirements: []string{"rusage[gpu=1/host]"}},
		`-gpu "num=2/task:mode=shared"`: {Requirements: []string{"gpu[mode=shared]", "rusage[gpu=2/task]"}},
		`-gpu num=1 -R rusage[gpu=3]`:   {Requirements: []string{"rusage[gpu=3]"}},
		`-gpu - -R "1*{} + 2*{rusage[ngpus_physical=2]}"`: {Requirements: []string{"1*{} + 2*{rusage[ngpus_physical=2]}"}},
		`-nnodes 3`:      {Slots: 3, Exclusive: true, Requirements: []string{"span[ptile=1]"}},
		`-nnodes 2 -n 8`: {Slots: 8, Exclusive: true, Requirements: []string{"span[ptile=4]"}},
		"-R \"select[a] \\\n#BSUB span[hosts=1]\" \\\n#  -n 2": {Slots: 2, Requirements: []string{"select[a]  span[hosts=1]"}},
		"-n 2 # not continued \\\n#BSUB -x":                    {Slots: 2, Exclusive: true},
	} {
		got, err := submission.Expand(mustRead(t, "#BSUB "+line+"\ntrue\n").Submission)
		if d := diff(want, got); err != nil || d != "" {
			t.Errorf("%s: %v\n%s", line, err, d)
		}
	}
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const clean = "#!/bin/sh\n#BSUB -J \"a b[1-3]\"\n#BSUB -R 'select[mem>1] rusage[mem=1]'\necho hi\n#BSUB -W 1:30\n"
	want := mustRead(t, clean)
	if want.Name != "a b" || len(want.Array) != 1 || want.RunLimit != 90*time.Minute || want.Script != clean {
		t.Fatalf("the clean script reads as %+v", want.Submission)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+replace("\n", "\r\n"))))
	for name, script := range map[string]string{
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "BOM": "\ufeff" + clean, "UTF-16": string(wide), "blank first": "\n \n" + clean,
	} {
		if got := mustRead(t, script); !cmp.Equal(want.Submission, got.Submission) {
			t.Errorf("%s:\n%s", name, cmp.Diff(want.Submission, got.Submission))
		}
	}
	for name, script := range map[string]string{
		"tabs":             replace("#BSUB ", "\t#BSUB\t"),
		"no blank":         replace("#BSUB ", "#BSUB"),
		"blank after #":    replace("#BSUB", "# BSUB"),
		"no-break space":   replace("#BSUB ", "#BSUB\u00a0"),
		"comments":         replace("]\"", "]\"  # don't", "1:30", "1:30\t#long"),
		"typographic":      replace(` "`, " “", `"`, "”", " '", " ‘", "'", "’", "-", "–"),
		"half-typographic": replace(`]"`, "]”"),
		"inert lines":      clean + "##BSUB -q no\n#BSUB\n#BSUBX -q no\n# BSUB options end here\n#bsub -q no\necho '#BSUB -q no'\n",
	} {
		got := mustRead(t, script)
		if d := diff(want.Submission, got.Submission); d != "" || len(got.Warnings) > 0 {
			t.Errorf("%s: warnings %q\n%s", name, got.Warnings, d)
		}
	}
}

func TestFaultsNameTheOptionAndLine(t *testing.T) {
	for line, want := range map[string]string{
		"-frobnicate 1":   `unknown option "-frobnicate"`,
		"-queue short":    `unknown option "-queue"`,
		"-mem=4G":         `unknown option "-mem=4G"`,
		"-nodes 2":        `did you mean "-nnodes"?`,
		"--J=x":           "write it as -J NAME",
		"q short":         "write -q",
		"-o -e err":       "-o needs a value",
		"-n":              "-n needs a value",
		"-n 0":            `-n "0": expected a whole number`,
		"-n 4,2":          "maximum is less",
		"-n $CORES":       "variables are not expanded",
		"-n x -n 1":       `-n "x"`,
		"-W 1:00:00":      "without seconds",
		"-W 2 hours":      `-W "2 hours"`,
		"-W 1e9":          `-W "1e9"`,
		"-W 0":            "more than zero",
		"-M lots":         `-M "lots"`,
		"-J a[0-3]":       `bad array index "0-3"`,
		"-J a[1:10]":      `bad array index "1:10"`,
		"-J a[5-1]":       "runs backwards",
		"-J a[1-2000000]": "limit is 1000000",
		"-J a[1-2]x":      "only %N",
		`-J "a`:           "not closed",
		"-R rusage[mem=]": "column",
		"-b 25:00":        "no such time",
		"-gpu num=x":      "expected num=N",
		"-env 'all, 1x'":  `"1x" is none of`,
		"-pack jobs":      "-pack goes alone",
		"-J " + strings.Repeat("x", maxDirectiveBytes): "too long",
	} {
		_, err := read("#!/bin/sh\n#BSUB " + line + "\ntrue\n")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "standard input, line 2: ") {
			t.Errorf("%.30s: got %.200v, want line 2 and %q", line, err, want)
		}
	}
	for script, want := range map[string]string{
		" \n": "nothing to run", "\x7fELF\x00": "not text", "#BSUB -K -I\n": "-K cannot go with -I",
		strings.Repeat("#BSUB -x\n", maxDirectives+1): "too many", strings.Repeat("x", MaxScriptBytes+1): "too large",
	} {
		if _, err := read(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", script, err, want)
		}
	}
}

func TestCommandLineWinsPerOption(t *testing.T) {
	got := mustRead(t, "#BSUB -q a -n 2 -M 1 -oo x -R one -R two\n", "-q", "b", "--json", "-M2", "-o", "y", "-R", "three")
	want := wire.Submission{Queue: "b", Slots: 2, MemoryLimit: "2", Stdout: "y", Requirements: []string{"three"}}
	if d := diff(want, got.Submission); d != "" {
		t.Error(d)
	}
}

func TestWarnings(t *testing.T) {
	r := mustRead(t, "#BSUB -ar -sla gold\n#BSUB -rnc x -ar stray words\n")
	want := []string{
		`standard input, line 2: ignoring "stray words", which belongs to no option; quote a value that has blanks`,
		"ignoring -ar, -rnc (resizing); -sla (service class)",
	}
	if d := cmp.Diff(want, r.Warnings); d != "" || !slices.Equal(r.Ignored, []string{"-ar", "-sla", "-rnc"}) {
		t.Errorf("ignored %q\n%s", r.Ignored, d)
	}
}

func TestGPUsHoldForAnAlternativeThatReservesNone(t *testing.T) {
	for requirement, want := range map[string][]string{
		"{rusage[gpu=2]} || {select[a]}":     {"rusage[gpu=1/host]"},
		"{rusage[gpu=2]} || {rusage[gpu=3]}": {},
		"1*{select[a]} + 1*{rusage[gpu=2]}":  {},
	} {
		got, err := submission.Expand(mustRead(t, "", "-gpu", "-", "-R", requirement, "true").Submission)
		if err != nil || !slices.Equal(got.Requirements[1:], want) {
			t.Errorf("%s: got %q, %v; want it with %q", requirement, got.Requirements, err, want)
		}
	}
}

func TestABadGPUSettingOnlyWarns(t *testing.T) {
	for _, bad := range []string{"mode=mine", "j_exclusive=true", "gmem=lots", "gmodel=A100,V100", "gmodel="} {
		r := mustRead(t, "", "-gpu", "num=2:gmem=1G:"+bad, "true")
		if r.GPUs.Count != 2 || r.GPUs.Settings != "gmem=1G" || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], bad) {
			t.Errorf("%s: read as %+v, with the warnings %q", bad, r.GPUs, r.Warnings)
		}
	}
}

func TestWarningsOfLikelySlips(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "tool.sh", "", 0o755)
	for _, c := range []struct{ script, args, want string }{
		{"#BSUB -J $NAME\ntrue", "", `line 1: -J "$NAME" is taken as it is written (variables are not expanded`},
		{"#BSUB -x\n#!/bin/bash\ntrue", "", "line 2: #! counts only on the first line"},
		{"", "-m h1! true", "ignoring the ! of -m"},
		{"", "nosuch.lsf", `no script or program "nosuch.lsf"`},
		{"", "-o logs/out -e logs/err true", "logs does not exist"},
		{"", "-cwd gone -o out true", "gone does not exist"},
		{"#BSUB -E 'test $X'\ncat <<EOF\n#!/bin/sh\nEOF", "", ""},
		{"", "-cwd run.%J -o out -J $x cd /tmp", ""},
		{"", "./tool.sh", ""},
	} {
		r := mustRead(t, c.script, strings.Fields(c.args)...)
		if err := r.Inherit(); err != nil {
			t.Fatal(err)
		}
		if len(r.Warnings) != min(len(c.want), 1) || !strings.Contains(strings.Join(r.Warnings, ""), c.want) {
			t.Errorf("%q %s: got %q, want %q", c.script, c.args, r.Warnings, c.want)
		}
	}
}

func TestSlipsOnTheCommandLine(t *testing.T) {
	got := mustRead(t, "", "–q", "“short”", "-Jd", "“A” and “B”", "true")
	if got.Queue != "short" || got.Description != "“A” and “B”" {
		t.Errorf("read as %+v", got.Submission)
	}
	for args, want := range map[string]string{
		"-J “a b” true": `-J "“a" ` + startsTypographically,
		"“echo hi”":     `the command "“echo" ` + startsTypographically,
		"--jsno true":   `unknown flag --jsno; did you mean "--json"?`,
		"-np 4 true":    `unknown option "-np"`,
	} {
		if _, err := read("", strings.Fields(args)...); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestUserInWorkingDirectory(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	r := mustRead(t, "", "-cwd", "/scratch/%U/%J", "true")
	if err := r.Inherit(); err != nil || r.Dir != "/scratch/"+me.Username+"/%J" {
		t.Errorf("got %s, %v", r.Dir, err)
	}
}

func TestMoments(t *testing.T) {
	now := time.Date(2025, time.January, 31, 12, 0, 30, 0, time.UTC)
	for text, want := range map[string]string{
		"12:00": "2025-01-31 12:00", "11:59": "2025-02-01 11:59", "30:8:00": "2025-03-30 08:00",
		"1:1:0:0": "2026-01-01 00:00", "2:29:1:00": "2028-02-29 01:00", "2024:6:1:9:30": "2024-06-01 09:30",
		"2:30:1:00": "", "13:1:1:00": "", "12": "", "1:60": "", "0:1:00": "", "2025:2:29:1:00": "",
	} {
		at, err := ParseMoment(text, now)
		if got := at.Format("2006-01-02 15:04"); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %s, %v; want %q", text, got, err, want)
		}
	}
}

func TestEnvRules(t *testing.T) {
	for list, want := range map[string]string{
		"all": "A=1 B=2", "none": "", "B, C=3": "B=2 C=3", "all, ~A": "B=2", "all,A='x,y',D=": "B=2 A=x,y D=",
	} {
		rule, err := parseEnvRule(list)
		if got := strings.Join(rule.apply([]string{"A=1", "B=2"}), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestShellLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"my prog;x", "$HOME"} {
		writeFile(t, name, "", 0o755)
	}
	for want, words := range map[string][]string{
		"make && make test":                {"make && make test"},
		"sh -c 'echo a; exit 3'":           {"sh", "-c", "echo a; exit 3"},
		"run in.$LSB_JOBINDEX ${X} *.c":    {"run", "in.$LSB_JOBINDEX", "${X}", "*.c"},
		"a | b > out 2>&1":                 {"a", "|", "b", ">", "out", "2>&1"},
		`cat 'a;b' '$(x)' '' '%s\n' '<p>'`: {"cat", "a;b", "$(x)", "", `%s\n`, "<p>"},
		"'./my prog;x' '$HOME'":            {"./my prog;x", "$HOME"},
	} {
		if got := ShellLine(words); got != want {
			t.Errorf("%q: got %s, want %s", words, got, want)
		}
	}
}

func writeFile(t *testing.T, name, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func TestCommandThatNamesAFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	const job = "#!/bin/bash -e\n#BSUB -n 2\ntrue\n"
	writeFile(t, "job.lsf", job, 0o644)
	writeFile(t, "tool", "#!/bin/dash\ntrue\n", 0o755)
	writeFile(t, "binary", "\x7fELF\x00\n#BSUB -n 2\n", 0o755)
	writeFile(t, "sh", "notes\n", 0o644)
	for line, want := range map[string]wire.Submission{
		"job.lsf":           {Name: "job.lsf", Slots: 2, Script: job},
		"-- job.lsf --json": {Name: "job.lsf --json", Slots: 2, Command: "/bin/bash -e " + filepath.Join(dir, "job.lsf") + " --json"},
		"./tool --json":     {Name: "./tool --json", Command: filepath.Join(dir, "tool") + " --json"},
		"./binary":          {Command: "./binary"},
		"sh -x":             {Command: "sh -x"},
	} {
		if d := cmp.Diff(want, mustRead(t, "", strings.Fields(line)...).Submission); d != "" {
			t.Errorf("%s:\n%s", line, d)
		}
	}
	if _, err := read("", "job.lsf", "--json"); err == nil || !strings.Contains(err.Error(), "comes after the script") {
		t.Errorf("a flag after a job script: got %v", err)
	}
}

func TestInherit(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", "/home/ann")
	writeFile(t, "job.lsf", "#BSUB -cwd work -o ~/out -e logs/ -env HOME\ntrue\n", 0o644)
	r, err := ReadFile("job.lsf")
	want := wire.Submission{Name: "job.lsf", SubmitDir: dir, Dir: filepath.Join(dir, "work"), Umask: r.Umask,
		Stdout: "/home/ann/out", Stderr: "logs/%J.err", Env: []string{"HOME=/home/ann"}}
	if d := diff(want, r.Submission); err != nil || d != "" {
		t.Errorf("%v\n%s", err, d)
	}
}

func TestModification(t *testing.T) {
	got, _, err := ParseModification([]string{"-W", "5", "-wn", "-rn", "-J", "%3"})
	want := wire.Modification{Fields: []string{"RunLimit", "Dependency", "Rerunnable", "Throttle"}, To: wire.Submission{RunLimit: 5 * time.Minute, Name: "%3", Throttle: 3}}
	if d := cmp.Diff(want, got); err != nil || d != "" {
		t.Errorf("%v\n%s", err, d)
	}
	if _, _, err := ParseModification([]string{"-K"}); err == nil {
		t.Error("-K was accepted")
	}
}

func FuzzDirectives(f *testing.F) {
	for _, seed := range []string{
		"#BSUB -J \"a[1-9:2]%3\" -W 1:30 # c\r\n", "#BSUB –R “select[a] \\\n#BSUB span[hosts=1]” -gpu num=1 -nnodes 2",
		"\xff\xfe#\x00B\x00", "# BSUB -env \"all, A='x,y'\" -b 2:29:1:00 -BN -M4G!",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		r, err := read(script)
		ShellLine(strings.Split(script, " "))
		if err != nil {
			return
		}
		if r.Slots < 0 || r.RunLimit < 0 || r.Script == "" {
			t.Fatalf("accepted as %+v", r.Submission)
		}
		if strings.ContainsAny(script, "\r\x00\ufeff") || !utf8.ValidString(script) {
			return
		}
		windows, err := read("\ufeff" + strings.ReplaceAll(script, "\n", "\r\n"))
		if windows.Begin, windows.Deadline = r.Begin, r.Deadline; err != nil || !cmp.Equal(r.Submission, windows.Submission) {
			t.Fatalf("saved on Windows it reads otherwise: %v\n%s", err, cmp.Diff(r.Submission, windows.Submission))
		}
	})
}
