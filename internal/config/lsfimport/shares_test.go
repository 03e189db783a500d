package lsfimport

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/myxce/xce/internal/config/unixgroup"
)

// TestMain gives every test the same users and groups, whatever this machine has.
func TestMain(m *testing.M) {
	lookUp = func(context.Context, []string) (unixgroup.Answer, error) {
		return unixgroup.Answer{
			Users:  map[string]bool{"lsfadmin": true, "u1": true, "u2": true, "u3": true},
			Groups: map[string][]string{"staff": {"u1"}},
		}, nil
	}
	os.Exit(m.Run())
}

func TestFairShare(t *testing.T) {
	queue := func(name, settings string) string {
		return "Begin Queue\nQUEUE_NAME = " + name + "\n" + strings.ReplaceAll(settings, ";", "\n") + "\nEnd Queue\n"
	}
	for name, c := range map[string]struct {
		files       map[string]string
		yaml, notes []string
	}{
		"across queues": {
			files: map[string]string{
				"lsb.params": "Begin Parameters\nRUN_JOB_FACTOR = 0\nHIST_HOURS = 48\nMAX_USER_PRIORITY = 100\nEnd Parameters",
				"lsb.queues": queue("a", "FAIRSHARE = USER_SHARES[[u1,2] [others,1]];FAIRSHARE_QUEUES = b gone;CPU_TIME_FACTOR = 0.1") +
					queue("b", "FAIRSHARE = USER_SHARES[[default,1]]"),
			},
			yaml:  []string{"fairshare_queues: [b]", "dispatch_order: shares", "cpu_time: 0.1", "run_job: 0", "history: 48h", "max_user_priority: 100"},
			notes: []string{"left out gone", "left out the FAIRSHARE of queue b"},
		},
		"with preemption": {
			files: map[string]string{
				"lsb.queues": queue("a", "PRIORITY = 9;PREEMPTION = PREEMPTIVE;FAIRSHARE = USER_SHARES[[default,1]];FAIRSHARE_QUEUES = b") + queue("b", ""),
			},
			yaml:  []string{"fairshare_queues: [b]", "preempts: [b]"},
			notes: []string{"queue priority must count first"},
		},
		"host partitions": {
			files: map[string]string{
				"lsb.hosts": "Begin HostPartition\nHPART_NAME = east\nHOSTS = h1 h2\nUSER_SHARES = [u1, 3] [others, 1]\nEnd HostPartition\n" +
					"Begin HostPartition\nHPART_NAME = west\nHOSTS = h3\nUSER_SHARES = [u2, 5] [default, 1]\nEnd HostPartition",
				"lsb.queues": queue("a", "HOSTS = h1") + queue("b", "HOSTS = west") + queue("c", ""),
			},
			yaml:  []string{"{others: 1, u1: 3}", "fairshare_queues: [c]", "{default: 1, u2: 5}", "west: [h3]"},
			notes: []string{"these shares hold for queue c on all of its hosts"},
		},
		"Unix groups": {
			files: map[string]string{
				"lsb.queues": queue("a", "USERS = u1 staff ~ldap u3/;FAIRSHARE = USER_SHARES[[staff@,2] [default,1]]"),
				"lsb.users":  "Begin User\nUSER_NAME MAX_JOBS\nstaff 9\nu2 8\ndefault 7\nEnd User",
			},
			yaml:  []string{"unix_groups: [ldap, staff, u3]", "users: [all, ~u2], slots: 7"},
			notes: []string{"now under unix_groups: staff", "for the controller to tell: ldap", "and not for a Unix group: u3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{}
			for name, text := range c.files {
				files[name] = &fstest.MapFile{Data: []byte(text)}
			}
			text, notes, err := importFS(files, "conf")
			if err != nil {
				t.Fatal(err)
			}
			for got, wants := range map[string][]string{string(text): c.yaml, strings.Join(notes, "\n"): c.notes} {
				for _, want := range wants {
					if !strings.Contains(got, want) {
						t.Errorf("no %q in:\n%s", want, got)
					}
				}
			}
		})
	}
}
