package controller

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// tryJoin returns the refusal of a join, or "" after a welcome.
func (h *harness) tryJoin(host string) (refusal string, err error) {
	conn, err := h.dialAgent(agentproto.Join{Host: host})
	if err != nil {
		return "", err
	}
	answer, err := conn.Receive()
	if answer.Refusal != nil {
		return answer.Refusal.Message, err
	}
	return "", err
}

func (h *harness) storedHosts() (names []string) {
	for _, host := range h.store.View().Hosts() {
		names = append(names, host.Name)
	}
	return names
}

// startFromFile starts a controller whose configuration can be changed.
func startFromFile(t *testing.T, yaml string) (h *harness, reload func(yaml string)) {
	path := filepath.Join(t.TempDir(), "xce.yaml")
	must(t, os.WriteFile(path, []byte(yaml), 0o600))
	settings, err := config.Load(path)
	must(t, err)
	h = startWith(t, Options{Dir: t.TempDir(), Config: settings})
	return h, func(yaml string) {
		must(t, os.WriteFile(path, []byte(yaml), 0o600))
		_, err := h.client.Reload(t.Context())
		must(t, err)
	}
}

func TestHostThatAFullTableRefusesIsNotStored(t *testing.T) {
	h := startWith(t, Options{Dir: t.TempDir(), maxHosts: 1})
	h.join(agentproto.Join{Host: "h1"})
	refusal, err := h.tryJoin("h2")
	must(t, err)
	if !strings.Contains(refusal, "the limit is 1 hosts") {
		t.Errorf("the second host hears %q", refusal)
	}
	h.join(agentproto.Join{Host: "h1"}) // one that returns needs no room
	if stored := h.storedHosts(); !slices.Equal(stored, []string{"h1"}) {
		t.Errorf("the log has %v", stored)
	}
}

func TestExactlyTheHostsThatAreWelcomedAreStoredWhileAReloadRaces(t *testing.T) {
	const admitting, refusing = "hosts: [{match: default}]", "hosts: [{match: other}]"
	h, reload := startFromFile(t, admitting)
	welcomed := make([]string, 200)
	var joins sync.WaitGroup
	for i := range welcomed {
		joins.Go(func() {
			name := fmt.Sprintf("h%03d", i)
			if refusal, err := h.tryJoin(name); err != nil {
				t.Error(err)
			} else if refusal == "" {
				welcomed[i] = name
			}
		})
		if i%10 == 5 {
			reload([]string{refusing, admitting}[i/10%2])
		}
	}
	joins.Wait()
	welcomed = slices.DeleteFunc(welcomed, func(name string) bool { return name == "" })
	if diff := cmp.Diff(welcomed, h.storedHosts()); diff != "" {
		t.Errorf("hosts (-welcomed +stored):\n%s", diff)
	}
}

func TestReturningHostIsUpdatedAndKeepsAnAdminsMarks(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	h.join(agentproto.Join{Host: "h1", Attributes: agentproto.Attributes{CPUs: 2}})
	must(t, h.client.ControlHost(t.Context(), wire.CloseHost, "h1", "new disk"))
	h.join(agentproto.Join{Host: "h1", Attributes: agentproto.Attributes{CPUs: 8}})
	hosts, err := h.client.Hosts(t.Context())
	must(t, err)
	if len(hosts) != 1 || hosts[0].Slots != 8 || hosts[0].Status != "closed_Adm" || hosts[0].Comment != "new disk" {
		t.Errorf("got %+v", hosts)
	}
	if stored, _ := h.store.View().Host("h1"); stored.Attributes.CPUs != 8 || !stored.Closed {
		t.Errorf("the log has %+v", stored)
	}
}

// A pool's values reach the scheduler in the first configuration, in a reload or in a command's report. Each way
// goes by name, so each must leave the same pool, whatever the order of the catalogue.
func TestPoolIsTheSameWhicheverWayItsValueCame(t *testing.T) {
	const other = "{name: aaa, type: number, consumable: true, pools: [{amount: 9}]}"
	vcs := func(pool string) string { return "{name: vcs, type: number, consumable: true, pools: [" + pool + "]}" }
	configured := startHarness(t, t.TempDir(), "resources: ["+vcs("{amount: 3}")+", "+other+"]")
	reloaded, reload := startFromFile(t, "resources: ["+vcs("{amount: 1}")+"]")
	reload("resources: [" + other + ", " + vcs("{amount: 3}") + "]")
	reported := startHarness(t, t.TempDir(), "resources: ["+other+", "+vcs("{command: 'echo 1 vcs 3; exec sleep 600'}")+"]")

	for way, h := range map[string]*harness{"configured": configured, "reloaded": reloaded, "reported": reported} {
		a := h.join(agentproto.Join{Host: "h1", Attributes: agentproto.Attributes{CPUs: 8}})
		array := h.submit(wire.Submission{Requirements: []string{"rusage[vcs=1]"}, Array: []sched.Range{{First: 1, Last: 5, Step: 1}}})
		a.orders(3)
		if fourth := h.job(sched.JobRef{ID: array.ID, Index: 4}); fourth.State != wire.Pending {
			t.Errorf("%s: a fourth job is %s on three licences", way, fourth.State)
		}
		resources, err := h.client.Resources(t.Context())
		must(t, err)
		got := map[string][2]resmgr.Amount{}
		for _, r := range resources {
			for _, pool := range r.Pools {
				got[r.Definition.Name] = [2]resmgr.Amount{pool.Use.Used, pool.Use.Available}
			}
		}
		want := map[string][2]resmgr.Amount{"vcs": {3 * resmgr.One, 0}, "aaa": {0, 9 * resmgr.One}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: used and available (-want +got):\n%s", way, diff)
		}
	}
}
