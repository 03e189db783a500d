package store

import (
	"strings"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

type phase uint8
type fate uint8

const (
	active phase = iota + 1
	ended
	undecided fate = 0
)

type blob struct{ data string }

func (b *blob) text() string { return b.data }

type job struct {
	shared                        *Spec
	env                           *blob
	name, command, stdout, stderr string
	submitted                     int64
	extra                         *struct{ Dependency string }
}

type task struct {
	Phase                      phase
	Fate                       fate
	Allocation                 sched.Allocation
	Attempt, ExitCode          int
	Started, Ended, PeakMemory int64
	CPUTime                    time.Duration
	Reason, Message            string
}

func (t *task) host() string           { return "" }
func (t *task) suspended() bool        { return false }
func (j *job) spec() Spec              { return *j.shared }
func (j Job) history() []wire.JobEvent { return nil }
func splitEnv(s string) []string       { return strings.Split(s, "\x00") }
