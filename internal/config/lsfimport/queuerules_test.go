package lsfimport

import (
	"fmt"
	"testing"
)

func TestQueueRulesAndReservationPoliciesCarryOver(t *testing.T) {
	cfg, notes := importFiles(t, map[string]string{
		"lsb.params": "Begin Parameters\nMAX_JOB_REQUEUE = 9\nEnd Parameters\n",
		"lsb.queues": "Begin Queue\nQUEUE_NAME = desk\nINTERACTIVE = ONLY\nADMINISTRATORS = user1 user2\nEnd Queue\n" +
			"Begin Queue\nQUEUE_NAME = batch\nINTERACTIVE = n\nMAX_JOB_REQUEUE = 3\nEnd Queue\n" +
			"Begin Queue\nQUEUE_NAME = odd\nINTERACTIVE = maybe\nEnd Queue\n",
		"lsb.resources": "Begin ResourceReservation\nNAME = day\nUSERS = user1\nHOSTS = h1 h2\nTIME_WINDOW = 8:00-18:00\nEnd ResourceReservation\n" +
			"Begin ResourceReservation\nNAME = bad\nUSERS = user2\nTIME_WINDOW = 8:00-28:00\nEnd ResourceReservation\n",
	})
	var got string
	for _, q := range cfg.Sched.Queues {
		got += fmt.Sprintln(q.Name, q.Admins, q.OnlyInteractive, q.NoInteractive, cfg.Queues[q.Name].MaxRequeues)
	}
	for _, policy := range cfg.ReservationPolicies {
		got += fmt.Sprintln(policy.Users, policy.Hosts, policy.Window)
	}
	if want := "desk [user1 user2] true false 9\nbatch [] false true 3\nodd [] false false 9\n[user1] [h1 h2] 8:00-18:00\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	noteWith(t, notes, "INTERACTIVE = maybe")
	noteWith(t, notes, "there is no time 28:00")
}
