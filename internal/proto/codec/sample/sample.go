// Package sample holds one field of each shape that wiregen supports, for the tests of the codecs.
package sample

import (
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen -export Shapes

// Shapes has every shape of field.
type Shapes struct {
	Small    int8
	Large    uint64
	Ratio    float64
	On       bool
	State    wire.State
	Raw      []byte
	Hash     [4]byte
	At       time.Time
	Times    []time.Time
	Waits    []time.Duration
	Flags    []bool
	Words    []string
	Limit    *time.Duration
	Name     *string
	Deadline *time.Time
	Nothing  *empty
	Job      *wire.Job
	Changes  []sched.Change
	Choice   choice
	Cache    map[string]int `wire:"-"`
}

type choice interface{ isChoice() }

type empty struct{}

type byPointer struct{ sched.JobRef }

func (empty) isChoice()      {}
func (*byPointer) isChoice() {}
