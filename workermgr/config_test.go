package workermgr

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/myxce/xce/resmgr"
)

func TestStrongestRowWins(t *testing.T) {
	matches := []string{"default", "type=T", "model=M", "big*", "b*", "big1"}
	want := []string{"big1", "big*", "b*", "model=M", "type=T", "default"}
	for _, strongest := range want {
		var config Config
		for _, match := range append(slices.Clone(matches), "other", "model=N", "type=M") {
			config.Hosts = append(config.Hosts, HostConfig{Match: match})
		}
		if row, _ := config.Match("big1", Attributes{Type: "T", Model: "M"}); row.Match != strongest {
			t.Errorf("among %v, %q won", matches, row.Match)
		}
		matches = slices.DeleteFunc(matches, func(m string) bool { return m == strongest })
	}
}

func TestFaultyConfigurationLeavesTheOldOne(t *testing.T) {
	table := mustNew(t, Config{Hosts: []HostConfig{{Match: "default", Slots: 8}}}, Options{})
	mustJoin(t, table, "h1", 2)
	bad := Config{Hosts: []HostConfig{
		{Match: "default", Slots: 3},
		{Match: "rack=1", Slots: -2, DispatchWindow: "25-3"},
		{Match: "h[", Thresholds: []resmgr.Threshold{{Resource: "type"}}},
		{Match: "h1", Resources: []resmgr.NameValue{{Name: "gpu", Value: resmgr.Int(1)}, {Name: "mem", Value: resmgr.Int(1)}}},
	}}
	var got []string
	for _, fault := range bad.Check() {
		got = append(got, fmt.Sprint(fault.Row, fault.Field, fault.Resource))
	}
	want := []string{"1Match", "1Slots", "1DispatchWindow", "2Match", "2Thresholdstype", "3Resourcesgpu", "3Resourcesmem"}
	if !slices.Equal(got, want) {
		t.Errorf("faults = %v, want %v", got, want)
	}
	if err := table.Configure(bad); !errors.Is(err, resmgr.ErrUnknown) || table.Hosts()[0].Slots != 8 {
		t.Errorf("got %v and %+v", err, table.Hosts())
	}
}

func TestLoadAppearsOnceItsResourceIsDefined(t *testing.T) {
	table := mustNew(t, Config{}, Options{})
	_, handle := mustJoin(t, table, "h1", 2)
	load, skipped, err := table.SetLoad(handle, []resmgr.NameValue{
		{Name: "scratch", Value: resmgr.Int(7)}, {Name: "mem", Value: resmgr.Int(100)}, {Name: "maxmem", Value: resmgr.Int(9)},
	})
	if fmt.Sprint(load) != "[{mem 100}]" || len(skipped) != 2 || err != nil {
		t.Fatalf("SetLoad = %v, %v, %v", load, skipped, err)
	}
	catalog := mustCatalog(t, resmgr.Definition{Name: "scratch", Kind: resmgr.KindNumber, Dynamic: true})
	if err := table.Configure(Config{Catalog: catalog}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(table.Hosts()[0].Load); got != "[{mem 100} {scratch 7}]" {
		t.Errorf("after the reload, load = %s", got)
	}
	if host, _ := table.Disconnect(handle); host.Load != nil {
		t.Errorf("a lost host keeps the load %v", host.Load)
	}
	if _, _, err := table.SetLoad(handle, nil); !errors.Is(err, ErrStale) {
		t.Errorf("after the disconnect: %v", err)
	}
}
