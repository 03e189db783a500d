package resreq_test

import (
	"slices"
	"testing"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

func parsed(t *testing.T, text string) *resreq.Requirement {
	t.Helper()
	r, err := resreq.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGPUSettingsMergeByKey(t *testing.T) {
	merged := resreq.Merge(parsed(t, "gpu[mode=shared:gmem=1G]"), parsed(t, "gpu[gmodel=K80-12G, j_exclusive=yes]"))
	if got, want := merged.String(), "gpu[mode=shared:j_exclusive=yes:gmodel=K80-12G:gmem=1024MB]"; got != want || merged.GPU.Shared() {
		t.Errorf("got %q, shared %t; want %q, not shared", got, merged.GPU.Shared(), want)
	}
	for _, bad := range []string{"gpu[mode=mine]", "gpu[gmem=lots]", "gpu[gmodel=]", "gpu[mps=yes]"} {
		if _, err := resreq.Parse(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestGPUModels(t *testing.T) {
	gpu := resmgr.GPU{Model: "NVIDIA A100-SXM4-80GB", Memory: 81251 * resmgr.One}
	for settings, want := range map[string]bool{
		"gmodel=a100": true, "gmodel=NVIDIAA100_SXM4_80GB": true, "gmodel=NVIDIAA100-80G": true, "gmem=79G": true,
		"gmodel=A10": false, "gmodel=A100-40G": false, "gmodel=A100_PCIE": false, "gmem=80G": false, "gmodel=-": false,
	} {
		if got := parsed(t, "gpu["+settings+"]").GPU.Suits(gpu); got != want {
			t.Errorf("%s suits: %t", settings, got)
		}
	}
}

func TestGPUNamesYieldToTheSite(t *testing.T) {
	consumable := func(name string) resmgr.Definition {
		return resmgr.Definition{Name: name, Kind: resmgr.KindNumber, Consumable: true}
	}
	catalog, err := resmgr.NewCatalog(consumable("gpu"), consumable("ngpus_excl_p"))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"rusage[ngpus_physical=2.00:gpu=1]":      "rusage[gpu=2]",
		"rusage[ngpus_shared=1]":                 "rusage[gpu=1] gpu[mode=shared]",
		"select[ngpus>0] rusage[ngpus_excl_p=1]": "select[ngpus>0] rusage[ngpus_excl_p=1]",
	} {
		r := parsed(t, text).WithGPUNames(catalog)
		if _, err := r.Bind(catalog); err != nil || r.String() != want {
			t.Errorf("%s is %q, %v; want %q", text, r, err, want)
		}
	}
}

func TestGPUsWhereGPUIsAMark(t *testing.T) {
	catalog, err := resmgr.NewCatalog(resmgr.Definition{Name: "gpu", Kind: resmgr.KindBool})
	if err != nil {
		t.Fatal(err)
	}
	r := parsed(t, "select[gpu && ngpus>0] rusage[gpu=1]").WithGPUNames(catalog)
	if _, err := r.Bind(catalog); err != nil || r.String() != "select[gpu && ngpus>0] rusage[ngpus_physical=1]" {
		t.Errorf("got %q, %v", r, err)
	}
}

func TestAffinity(t *testing.T) {
	for body, want := range map[string]struct {
		resreq.Affinity
		warnings []string
	}{
		"core":                           {resreq.Affinity{Count: 1, Cores: true}, nil},
		"thread( 2 )*3:distribute=pack":  {resreq.Affinity{Count: 6}, nil},
		"core(2,same=numa):membind=only": {resreq.Affinity{Count: 2, Cores: true}, []string{"of affinity[], ignoring same=numa and membind=only"}},
		"socket(1)":                      {warnings: []string{"affinity[] is ignored"}},
		"core(0)":                        {warnings: []string{"affinity[] is ignored"}},
	} {
		if r := parsed(t, "affinity["+body+"]"); r.Affinity() != want.Affinity || !slices.Equal(r.Warnings(), want.warnings) {
			t.Errorf("%s is %+v with %q, want %+v", body, r.Affinity(), r.Warnings(), want)
		}
	}
}
