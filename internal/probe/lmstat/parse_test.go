package lmstat

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const triad = `lmutil - Copyright (c) 1989-2023 Flexera. All Rights Reserved.
Flexible License Manager status on Mon 1/1/2024 09:00

License server status: 27000@a,27000@b,27000@c
    License file(s) on a: /opt/licence.dat:

a: license server UP (MASTER) v11.19.0
b: license server UP v11.19.0
c: Cannot connect to license server system. (-15,570:115 "Operation now in progress")

Vendor daemon status (on a):

   snpslmd: UP v11.19.0
Feature usage info:

Users of sim:  (Total of 20 licenses issued;  Total of 11 licenses in use)

  "sim" v2023.1, vendor: snpslmd, expiry: permanent(no expiration date)
  floating license

    ann n1 /dev/pts/0 (v2023.1) (a/27000 101), start Mon 1/1 8:00, PID: 77
    bob n2.example.com :0 Wave Viewer (v2023.1) (a/27000 102), start Mon 1/1 8:05, 4 licenses, PID: 78
    ann n1 /dev/pts/0 (v2023.1) (a/27000 103) queued for 2 licenses
	3 RESERVATIONs for GROUP chips (a/27000)

  "sim" v2021.1, vendor: snpslmd, expiry: 1-jan-2030
  floating license

    mary smith desk7 /dev/tty (v2021.1) (a/27000 104), start Sun 12/31 23:00, 2 licenses  (linger: 10 / 60)
    cy n3 (v2021.1) (a/27000 105), start Sun 12/31 23:00

Users of view:  (Uncounted, node-locked)

    ann n1 n1:0 (v1.0) (a/27000 106), start Mon 1/1 8:00

Users of old:  (Error: 5 licenses, unsupported by licensed server)

Users of one:  (Total of 1 license issued;  Total of 0 licenses in use)
`

const otherServer = `License server status: 28000@d
d: license server UP (MASTER) v11.19.0
Users of one:  (Total of 2 licenses issued;  Total of 1 license in use)
    ann n1 n1 (v1) (d/28000 1), start Mon 1/1 8:00
`

func describe(f *Feature) string {
	text := fmt.Sprintf("%d of %d", f.InUse, f.Issued)
	if f.Uncounted {
		text = "uncounted"
	}
	for _, c := range f.Checkouts {
		user, host := c.Holder()
		text += fmt.Sprintf(", %s@%s*%d", user, host, c.Count)
	}
	return text
}

func TestFeaturesAreReadWhateverTheLineEnds(t *testing.T) {
	want := map[string]string{
		"sim":  "11 of 20, ann@n1*1, bob@n2.example.com*4, mary smith@desk7*2, cy@n3*1",
		"view": "uncounted, ann@n1*1",
		"one":  "1 of 3, ann@n1*1",
	}
	for _, end := range []string{"\n", "\r\n", "\r", " \t\n"} {
		status := Parse("\ufeff" + strings.ReplaceAll(triad+otherServer+otherServer, "\n", end))
		for name, text := range want {
			f, err := status.Feature(name)
			if err != nil || describe(f) != text {
				t.Errorf("with %q, %s is %+v, %v; want %s", end, name, f, err, text)
			}
		}
	}
}

func TestEachFaultHasItsOwnError(t *testing.T) {
	const banner = "lmutil - Copyright (c) 1989-2023 Flexera. All Rights Reserved.\n"
	const refused = "Cannot connect to license server system. (-15,570:115 \"Operation now in progress\")\n"
	for _, test := range []struct {
		output, feature string
		want            error
	}{
		{"", "sim", ErrUnreadable},
		{"<html>ann</html>", "sim", ErrUnreadable},
		{"Users of sim:  (Total of 20 licen", "sim", ErrUnreadable},
		{"Users of sim:  (Total of 99999999999999999999 licenses issued;  Total of 0 licenses in use)", "sim", ErrUnreadable},
		{triad, "sin", ErrUnknownFeature},
		{"Users of sim: Cannot get users of sim: No such feature exists. (-5,222)", "sim", ErrUnknownFeature},
		{triad, "old", ErrNotServed},
		{banner + "Error getting status: " + refused, "sim", ErrServerDown},
		{otherServer + "License server status: 1@a\na: " + refused, "sim", ErrServerDown},
		{otherServer + "  snpslmd: The desired vendor daemon is down. (-97,121)\n", "sim", ErrDaemonDown},
	} {
		if _, err := Parse(test.output).Feature(test.feature); !errors.Is(err, test.want) {
			t.Errorf("%s in %.60q: got %v, want %v", test.feature, test.output, err, test.want)
		}
	}
}

func TestPublicSamples(t *testing.T) {
	folder := os.Getenv("XCE_TESTDATA")
	if folder == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	var withBlanks []string
	for _, name := range []string{"app1", "app2", "app3", "server_down"} {
		data, err := os.ReadFile(filepath.Join(folder, "lmstat", name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		text, checkouts := string(data), 0
		status := Parse(text)
		for feature := range status.features {
			f, err := status.Feature(feature)
			if err != nil {
				t.Fatalf("%s: %s: %v", name, feature, err)
			}
			checkouts += len(f.Checkouts)
			for _, c := range f.Checkouts {
				if user, host := c.Holder(); strings.Contains(user, " ") {
					withBlanks = append(withBlanks, user+"@"+host)
				}
			}
		}
		if checkouts != strings.Count(text, ", start ") {
			t.Errorf("%s: read %d features and %d checkouts", name, len(status.features), checkouts)
		}
		if f, _ := status.Feature("feature42"); name == "app1" && describe(f) != "169 of 1814" {
			t.Errorf("a feature that is printed twice is %s", describe(f))
		}
		if f, _ := status.Feature("feature2"); name == "server_down" && describe(f) != "39 of 144" {
			t.Errorf("a triad with one server down serves %s", describe(f))
		}
	}
	slices.Sort(withBlanks)
	if diff := cmp.Diff([]string{"Jane Doe Jr.@jane", "John Doe@John_D"}, withBlanks); diff != "" {
		t.Errorf("users with blanks (-want +got):\n%s", diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(triad)
	f.Add(otherServer)
	f.Fuzz(func(t *testing.T, output string) {
		status := Parse(output)
		for name := range status.features {
			feature, err := status.Feature(name)
			if err != nil {
				continue
			}
			if feature.Issued < 0 || feature.InUse < 0 {
				t.Fatalf("%s is %s", name, describe(feature))
			}
			left := 0
			for _, c := range feature.Checkouts {
				c.Holder()
				left += c.Count
			}
			held, outside := new(Matcher).Match(feature.Checkouts, []Job{{User: "ann", Hosts: []string{"n1"}, Reserved: 1}})
			for _, n := range held {
				left -= n
			}
			for _, c := range outside {
				left -= c.Count
			}
			if left != 0 {
				t.Fatalf("matching loses %d of %s", left, describe(feature))
			}
		}
	})
}
