package lsf

import (
	"fmt"
	"testing"
)

func TestParseOptions(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"-aJ", "x", "1"}, "map[J:x a:] [1] <nil>"},
		{[]string{"1", "-noheader", "-o exit_code", "-n2"}, "map[n:2 noheader: o:exit_code] [1] <nil>"},
		{[]string{"--", "-a"}, "map[] [-a] <nil>"},
		{[]string{"-az"}, "map[] [] unknown option -az"},
		{[]string{"-aJ"}, "map[] [] -J needs a value"},
	} {
		given, rest, err := parseOptions("a noheader J: o: n:", c.args, true)
		if got := fmt.Sprint(given, " ", rest, " ", err); got != c.want {
			t.Errorf("%q: got %s, want %s", c.args, got, c.want)
		}
	}
}

func FuzzJobFormat(f *testing.F) {
	for _, seed := range []string{"jobid:-8 stat: delimiter='|'", "delimiter=", "id,name:4097", `stat delimiter="`, "all: mem:-9:GB"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if format, err := jobListing.parseFormat(text); err == nil && (len(format.columns) == 0 || format.delimiter == "") {
			t.Fatalf("accepted as %+v", format)
		}
	})
}
