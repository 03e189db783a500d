package resreq

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/resmgr"
)

type hostValues struct{ resmgr.Values }

func (h *hostValues) Value(i resmgr.Index) resmgr.Value { return h.Get(i) }

// testHost has no value for spot, fpga and room.
func testHost(tb testing.TB) (*resmgr.Catalog, *hostValues) {
	catalog, err := resmgr.NewCatalog(
		resmgr.Definition{Name: "linux", Kind: resmgr.KindBool},
		resmgr.Definition{Name: "spot", Kind: resmgr.KindBool},
		resmgr.Definition{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true},
		resmgr.Definition{Name: "fpga", Kind: resmgr.KindNumber},
		resmgr.Definition{Name: "rack", Kind: resmgr.KindString},
		resmgr.Definition{Name: "room", Kind: resmgr.KindString},
		resmgr.Definition{Name: "os", Kind: resmgr.KindString},
	)
	if err != nil {
		tb.Fatal(err)
	}
	h := &hostValues{}
	for name, v := range map[string]resmgr.Value{
		"linux": resmgr.Bool(true), "gpu": resmgr.Int(4), "rack": resmgr.String("cpu"), "os": resmgr.String("7.10"),
		"mem": resmgr.Int(2048), "maxmem": resmgr.Int(8192), "maxcpus": resmgr.Int(8),
		"type": resmgr.String("X86_64"), "hname": resmgr.String("n-1"),
	} {
		catalog.Resolve(&h.Values, []resmgr.NameValue{{Name: name, Value: v}})
	}
	return catalog, h
}

func holds(t *testing.T, r *Requirement) bool {
	t.Helper()
	catalog, h := testHost(t)
	conditions, err := r.Bind(catalog)
	if err != nil {
		t.Fatal(err)
	}
	return !slices.ContainsFunc(conditions, func(c Condition) bool { return !c.Holds(h) })
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]bool{
		"linux && !spot && spot==0":           true,
		"spot || gpu":                         true,
		"spot && linux || linux":              true,
		"spot && (linux || linux)":            false,
		"mem>=2GB && mem<=2048 && ncpus==8":   true,
		"mem>2GB":                             false,
		"mem/maxmem==0.25":                    true,
		"1+2*3==7 && 8-2-1==5 && 8/2/2==2":    true,
		"0.1+0.2==0.3 && -gpu*-2==8":          true,
		"gpu/-8==-0.5":                        true,
		"gpu/0>0 || gpu/0<=0":                 false,
		"1e12*1e12>0":                         false,
		"fpga<1 || fpga>=1 || fpga!=1":        false,
		"!fpga && !(fpga>0)":                  true,
		"defined(gpu) && defined(linux)":      true,
		"defined(fpga) || defined(spot)":      false,
		"rack==cpu && 'cpu'==rack":            true,
		"rack!='cpu'":                         false,
		"room!=east":                          true,
		"os==7.10 && os!=7.1":                 true,
		"hname==n-1":                          true,
		"type==any && model==any":             true,
		"type!=any":                           false,
		"type==local && type==X86_64":         true,
		"mem=1000:ncpus=4:-spot:type=X86_64":  true,
		"mem=1000:ncpus=16:-spot:type=X86_64": false,
	} {
		if got := holds(t, mustParse(t, text)); got != want {
			t.Errorf("%s = %v", text, got)
		}
	}
}

func TestWithLocal(t *testing.T) {
	r := mustParse(t, "spot || type==local && model==local")
	if !holds(t, r.WithLocal("X86_64", "")) || holds(t, r.WithLocal("ARM 64", "")) {
		t.Error("type==local does not follow the submission host")
	}
	if got, want := r.WithLocal("ARM 64", "").String(), "select[spot || type=='ARM 64' && model==any]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !strings.Contains(r.String(), "type==local") {
		t.Errorf("WithLocal changed its receiver to %s", r)
	}
}

func TestBindRefuses(t *testing.T) {
	catalog, _ := testHost(t)
	for text, want := range map[string]string{
		"linux && v100":          `select[]: unknown resource "v100"`,
		"defined(v100)":          `select[]: unknown resource "v100"`,
		"order[v100]":            `order[]: unknown resource "v100"`,
		"rusage[gpu=1 || lic=1]": `rusage[]: unknown resource "lic"`,
		"same[v100]":             `same[]: unknown resource "v100"`,
		"rack":                   "rack is a string",
		"rack==r-1":              "put r-1 in quotes",
		"gpu=='4'":               "can only be compared with a string",
		"order[rack]":            "cannot rank",
		"rusage[slots=1]":        "not consumable",
		"same[slots]":            "only for select",
	} {
		_, err := mustParse(t, text).Bind(catalog)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, resmgr.ErrUnknown) != strings.Contains(want, "unknown") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestConditionNamesItsReadsAndDoesNotAllocate(t *testing.T) {
	catalog, h := testHost(t)
	conditions, err := mustParse(t, "gpu*2>gpu+1 || rack==mem").Bind(catalog)
	if err != nil {
		t.Fatal(err)
	}
	gpu, _ := catalog.Lookup("gpu")
	rack, _ := catalog.Lookup("rack")
	if got := conditions[0].Reads(); !slices.Equal(got, []resmgr.Index{gpu, rack}) {
		t.Errorf("Reads() = %v", got)
	}
	if n := testing.AllocsPerRun(10, func() { conditions[0].Holds(h) }); n != 0 {
		t.Errorf("Holds allocates %v times", n)
	}
}
