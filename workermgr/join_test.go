package workermgr

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
)

func mustNew(t rapid.TB, config Config, opts Options) *Table {
	t.Helper()
	table, err := New(config, opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func mustJoin(t *testing.T, table *Table, name string, cpus int) (Host, Handle) {
	t.Helper()
	host, handle, err := table.Join(Worker{Name: name, Attributes: Attributes{CPUs: cpus}, Endpoint: fmt.Sprint("port ", cpus)})
	if err != nil {
		t.Fatal(err)
	}
	return host, handle
}

func mustCatalog(t *testing.T, definitions ...resmgr.Definition) *resmgr.Catalog {
	t.Helper()
	catalog, err := resmgr.NewCatalog(definitions...)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// watchedTable notes each hook, with what the hook sees of h1 in the table.
func watchedTable(t *testing.T, config Config, opts Options) (table *Table, events *[]string) {
	events = new([]string)
	note := func(hook string) {
		host, _ := table.Find("h1")
		*events = append(*events, fmt.Sprintf("%s: %d slots", hook, host.Slots))
	}
	opts.BeforeJoin = func(Worker) { note("before") }
	opts.AfterJoin = func(Host) { note("after") }
	opts.OnJoin = func(Host, Handle) { note("push") }
	table = mustNew(t, config, opts)
	return table, events
}

func TestFirstJoinCreatesAndRejoinUpdatesInPlace(t *testing.T) {
	table := mustNew(t, Config{}, Options{})
	if _, err := table.Find("h1"); !errors.Is(err, ErrNotFound) {
		t.Fatalf("before the join: %v", err)
	}
	_, first := mustJoin(t, table, "h1", 2)
	if host, err := table.Find("h1"); err != nil || host.Attributes.CPUs != 2 || host.Status != 0 {
		t.Fatalf("after the join: %+v, %v", host, err)
	}
	if host, ok := table.Disconnect(first); !ok || host.Name != "h1" || host.Status != Unavail {
		t.Fatalf("the handle does not find its host: %+v, %v", host, ok)
	}

	_, second := mustJoin(t, table, "h1", 4)
	hosts := table.Hosts()
	if len(hosts) != 1 || second.index != first.index {
		t.Fatalf("the rejoin made another entry: %+v", hosts)
	}
	if h := hosts[0]; h.Attributes.CPUs != 4 || h.Slots != 4 || h.Endpoint != "port 4" || h.Status != 0 {
		t.Errorf("after the rejoin: %+v", h)
	}
}

func TestRefusedJoinChangesNothingAndFiresNoHook(t *testing.T) {
	for name, c := range map[string]struct {
		worker Worker
		want   error
	}{
		"the lookup fails":      {Worker{Name: "h1\n"}, ErrInvalid},
		"impossible attributes": {Worker{Name: "h1", Attributes: Attributes{Model: "M", CPUs: -1}}, ErrInvalid},
		"no row for a new host": {Worker{Name: "h2"}, ErrNoConfig},
		"no row for an old one": {Worker{Name: "h1", Attributes: Attributes{Model: "N"}}, ErrNoConfig},
	} {
		t.Run(name, func(t *testing.T) {
			table, events := watchedTable(t, Config{Hosts: []HostConfig{{Match: "model=M"}}}, Options{})
			if _, err := table.Restore(Record{Name: "h1", Attributes: Attributes{Model: "M", CPUs: 2}}); err != nil {
				t.Fatal(err)
			}
			before := table.Hosts()
			if _, _, err := table.Join(c.worker); !errors.Is(err, c.want) {
				t.Errorf("Join: got %v, want %v", err, c.want)
			}
			if _, err := table.Preview(c.worker); !errors.Is(err, c.want) {
				t.Errorf("Preview: got %v, want %v", err, c.want)
			}
			if d := cmp.Diff(before, table.Hosts()); d != "" || len(*events) > 0 {
				t.Errorf("hooks %v, changes:\n%s", *events, d)
			}
		})
	}
}

func TestFailedCreationIsLoggedAndPushesNothing(t *testing.T) {
	var log bytes.Buffer
	table, events := watchedTable(t, Config{}, Options{MaxHosts: 1, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	mustJoin(t, table, "h1", 2)
	*events = nil
	if _, _, err := table.Join(Worker{Name: "h2"}); !errors.Is(err, ErrFull) {
		t.Errorf("got %v, want ErrFull", err)
	}
	if !slices.Equal(*events, []string{"before: 2 slots"}) || !strings.Contains(log.String(), "host=h2") || len(table.Hosts()) != 1 {
		t.Errorf("hooks %v, log %q, hosts %v", *events, &log, table.Hosts())
	}
	mustJoin(t, table, "h1", 2)
}

// The hooks call Find, so this also shows that the write lock covers only the change itself.
func TestHooksSurroundTheChange(t *testing.T) {
	table, events := watchedTable(t, Config{}, Options{})
	mustJoin(t, table, "h1", 2)
	mustJoin(t, table, "h1", 4)
	want := []string{"before: 0 slots", "after: 2 slots", "push: 2 slots", "before: 2 slots", "after: 4 slots", "push: 4 slots"}
	if d := cmp.Diff(want, *events); d != "" {
		t.Error(d)
	}
}

func TestRejoinKeepsEachAdminBit(t *testing.T) {
	for _, bit := range []Status{LockedU, Closed, Hidden, ClosedByAdmin} {
		table := mustNew(t, Config{}, Options{})
		if _, err := table.Restore(Record{Name: "h1", Status: bit, Comment: "fan"}); err != nil {
			t.Fatal(err)
		}
		if host, _ := mustJoin(t, table, "h1", 2); host.Status != bit || host.Comment != "fan" {
			t.Errorf("%s became %s, with the comment %q", bit, host.Status, host.Comment)
		}
	}
}

func TestJoinAppliesTheRowAndSetsTheValues(t *testing.T) {
	row := HostConfig{
		Match: "h1", Type: "LINUX", Model: "EPYC", Slots: 64, DispatchWindow: "20:00-8:30",
		Thresholds: []resmgr.Threshold{{Resource: "mem", Sched: resmgr.Int(100)}},
		Resources:  []resmgr.NameValue{{Name: "bigmem", Value: resmgr.Bool(true)}},
	}
	catalog := mustCatalog(t, resmgr.Definition{Name: "bigmem", Kind: resmgr.KindBool})
	table := mustNew(t, Config{Catalog: catalog, Hosts: []HostConfig{row}}, Options{})
	for scale := range resmgr.Amount(2) {
		n := (scale + 1) * resmgr.One
		w := Worker{Name: "h1", Attributes: Attributes{
			Type: "X86_64", Model: "Xeon", CPUFactor: 2 * n, CPUs: 8, Disks: 3, Memory: 1000 * n, Swap: 200 * n, Tmp: 30 * n,
		}}
		preview, _ := table.Preview(w)
		host, _, err := table.Join(w)
		if err != nil || host.Slots != 64 || host.DispatchWindow != row.DispatchWindow || !slices.Equal(host.Thresholds, row.Thresholds) {
			t.Fatalf("got %+v, %v", host, err)
		}
		want := fmt.Sprintf("[{bigmem true} {cpuf %s} {maxcpus 8} {maxmem %s} {maxswap %s} {maxtmp %s} {model EPYC} {ndisks 3} {slots 64} {type LINUX}]",
			2*n, 1000*n, 200*n, 30*n)
		if got := fmt.Sprint(host.Values); got != want {
			t.Errorf("values:\n got %s\nwant %s", got, want)
		}
		if d := cmp.Diff(host, preview); d != "" {
			t.Errorf("Preview differs from Join:\n%s", d)
		}
	}
}

func TestLateCloseOfAnOldConnection(t *testing.T) {
	table := mustNew(t, Config{}, Options{})
	_, old := mustJoin(t, table, "h1", 2)
	mustJoin(t, table, "h1", 2)
	for _, handle := range []Handle{old, {}} {
		if _, ok := table.Disconnect(handle); ok || table.Hosts()[0].Status != 0 {
			t.Errorf("%+v marked the host down", handle)
		}
	}
}

func TestJoinsAreSerialised(t *testing.T) {
	inside, joins := 0, 0
	table := mustNew(t, Config{}, Options{
		BeforeJoin: func(Worker) { inside++ },
		OnJoin: func(Host, Handle) {
			if inside--; inside == 0 {
				joins++
			}
		},
	})
	var group sync.WaitGroup
	for i := range 200 {
		group.Go(func() {
			_, handle, _ := table.Join(Worker{Name: fmt.Sprint("h", i%5)})
			table.Hosts()
			table.Disconnect(handle)
		})
	}
	group.Wait()
	if joins != 200 || len(table.Hosts()) != 5 {
		t.Errorf("%d joins ran alone, and made %d hosts", joins, len(table.Hosts()))
	}
}
