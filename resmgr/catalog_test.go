package resmgr

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var siteResources = []Definition{
	{Name: "bigmem", Kind: KindBool},
	{Name: "rack", Kind: KindString},
	{Name: "gpu", Kind: KindNumber, Consumable: true},
	{Name: "vcs", Kind: KindNumber, Consumable: true, Shared: true},
}

func mustCatalog(t rapid.TB, definitions ...Definition) *Catalog {
	t.Helper()
	c, err := NewCatalog(definitions...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestValuesSurviveShuffledIndices(t *testing.T) {
	shuffled := rapid.Permutation(slices.Concat(siteResources, builtins))
	rapid.Check(t, func(t *rapid.T) {
		sender := mustCatalog(t, shuffled.Draw(t, "sender")...)
		receiver := mustCatalog(t, shuffled.Draw(t, "receiver")...)
		sent := make(Values, rapid.IntRange(0, sender.Len()).Draw(t, "length"))
		for i := range sent {
			choices := map[Kind][]Value{
				KindBool:   {{}, Bool(true), Bool(false)},
				KindNumber: {{}, Int(0), Int(int64(i))},
				KindString: {{}, String(""), String(sender.Definition(Index(i)).Name)},
			}
			sent[i] = rapid.SampledFrom(choices[sender.Definition(Index(i)).Kind]).Draw(t, "value")
		}

		var received Values
		if skipped := receiver.Resolve(&received, sender.Collect(sent)); skipped != nil {
			t.Fatal(skipped)
		}
		for i := range Index(sender.Len()) {
			name := sender.Definition(i).Name
			if j, _ := receiver.Lookup(name); received.Get(j) != sent.Get(i) {
				t.Fatalf("%s: sent %v, received %v", name, sent.Get(i), received.Get(j))
			}
		}
		if d := cmp.Diff(sender.Collect(sent), receiver.Collect(received)); d != "" {
			t.Fatalf("the lists depend on indices:\n%s", d)
		}
	})
}

func TestResolveSkipsBadEntriesAndAppliesTheRest(t *testing.T) {
	c := mustCatalog(t, siteResources...)
	var values Values
	c.Resolve(&values, []NameValue{{"bigmem", Bool(true)}, {"rack", String("r1")}})
	skipped := c.Resolve(&values, []NameValue{
		{"fpga", Int(1)}, {"gpu", Int(4)}, {"rack", Int(2)}, {"ncpus", Int(8)}, {"bigmem", Value{}},
	})
	if len(skipped) != 2 || !errors.Is(skipped[0], ErrUnknown) || errors.Is(skipped[1], ErrUnknown) {
		t.Errorf("skipped = %v, want fpga as unknown and rack for its kind", skipped)
	}
	want := []NameValue{{"gpu", Int(4)}, {"maxcpus", Int(8)}, {"rack", String("r1")}}
	if d := cmp.Diff(want, c.Collect(values)); d != "" {
		t.Error(d)
	}
}

func TestNewCatalogRefuses(t *testing.T) {
	for want, d := range map[string]Definition{
		"defined twice":      {Name: "gpu", Kind: KindBool},
		"built in":           {Name: "ncpus", Kind: KindNumber},
		"start with a digit": {Name: "3d", Kind: KindBool},
		"needs a type":       {Name: "x"},
		"must be a number":   {Name: "x", Kind: KindBool, Consumable: true},
		"must be consumable": {Name: "x", Kind: KindNumber, Preemptable: true},
	} {
		if _, err := NewCatalog(append(slices.Clone(siteResources), d)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", d, err, want)
		}
	}
}

func TestAmountPrintsAndParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := Amount(rapid.Int64Range(-1e16, 1e16).Draw(t, "amount"))
		if got, err := ParseAmount(a.String()); got != a || err != nil {
			t.Fatalf("%d prints as %s, which reads as %d, %v", a, a, got, err)
		}
	})
	for _, text := range []string{"", "NaN", "inf", "0x10", "1_0", "1e13", "1,5", "1e999"} {
		if a, err := ParseAmount(text); err == nil {
			t.Errorf("ParseAmount(%q) = %v, want an error", text, a)
		}
	}
}

func TestCheckThreshold(t *testing.T) {
	c := mustCatalog(t, siteResources...)
	for threshold, ok := range map[Threshold]bool{
		{"mem", Int(100), Int(10)}:      true,
		{"mem", Int(10), Int(100)}:      false,
		{"r1m", Int(1), Int(2)}:         true,
		{"r1m", Int(2), Int(1)}:         false,
		{"r1m", Value{}, Int(1)}:        true,
		{"r1m", String("x"), Value{}}:   false,
		{"rack", Int(1), Value{}}:       false,
		{"nonesuch", Value{}, Int(100)}: false,
	} {
		if err := c.CheckThreshold(threshold); (err == nil) != ok {
			t.Errorf("%v: %v", threshold, err)
		}
	}
}
