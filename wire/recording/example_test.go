package recording_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

func Example() {
	dir, err := os.MkdirTemp("", "recording")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// A driver makes these calls.
	w, err := recording.NewWriter(dir, recording.Options{})
	if err != nil {
		log.Fatal(err)
	}
	w.Checkpoint(sched.Checkpoint{})
	w.Record(
		sched.Input{Now: 1, Changes: []sched.Change{sched.Job{ID: 7, Slots: 1}}},
		sched.Outcome{Decisions: []sched.Decision{{Kind: sched.Pend, Job: sched.JobRef{ID: 7}}}})
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := recording.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for {
		entry, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		if round, ok := entry.(*recording.Round); ok {
			fmt.Println("round", round.Number, round.Outcome.Decisions[0].Kind, round.Outcome.Decisions[0].Job)
		}
	}
	// Output: round 1 PEND 7
}
