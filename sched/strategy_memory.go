package sched

import (
	"slices"

	"github.com/tidwall/btree"
)

const (
	// maxMemoryBytes keeps a StrategyState well within one record of a recording.
	maxMemoryBytes = 8 << 20
	bytesPerMemo   = 32
)

// Memory is what a Strategy has learnt in one core: lists of integers under keys of its choice. It is part of the
// checkpoint. It holds 8 MiB, counting for each key its length, 32 bytes, and 8 for each integer. Beyond that it
// forgets the keys that were set longest ago. The zero Memory is empty.
type Memory struct {
	byKey  map[string]datedMemo
	byAge  btree.Map[uint64, string]
	serial uint64
	bytes  int
}

// Memo is one key of a Memory.
type Memo struct {
	Key    string
	Values []int64
}

func (m Memo) bytes() int { return bytesPerMemo + len(m.Key) + 8*len(m.Values) }

type datedMemo struct {
	Memo
	serial uint64
}

// Get returns a copy of the values under a key, or nil.
func (m *Memory) Get(key string) []int64 { return slices.Clone(m.values(key)) }

func (m *Memory) values(key string) []int64 { return slices.Clip(m.byKey[key].Values) }

// Set replaces the values under a key. With no values, or more than the whole Memory holds, it forgets the key.
func (m *Memory) Set(key string, values ...int64) {
	m.forget(key)
	memo := Memo{Key: key, Values: slices.Clone(values)}
	if len(values) == 0 || memo.bytes() > maxMemoryBytes {
		return
	}
	if m.byKey == nil {
		m.byKey = map[string]datedMemo{}
	}
	m.serial++
	m.byKey[key] = datedMemo{memo, m.serial}
	m.byAge.Set(m.serial, key)
	m.bytes += memo.bytes()
	for m.bytes > maxMemoryBytes {
		_, oldest, _ := m.byAge.Min()
		m.forget(oldest)
	}
}

func (m *Memory) forget(key string) {
	if old, has := m.byKey[key]; has {
		delete(m.byKey, key)
		m.byAge.Delete(old.serial)
		m.bytes -= old.bytes()
	}
}

// StrategyState names the strategy of a core, and replaces its Memory. It appears in the checkpoints of a core that
// has a strategy. A core with another strategy, or none, skips it with a warning.
type StrategyState struct {
	Name string
	// Memory is in the order in which the keys were last set.
	Memory []Memo
}

// StrategyState returns the part of the checkpoint that holds what the strategy has learnt, at a cost that does not
// follow the jobs. Whoever rebuilds a core from a store of their own can keep it there.
func (c *Core) StrategyState() StrategyState {
	state := StrategyState{Name: c.strategy.Name}
	for _, key := range c.memory.byAge.Values() {
		state.Memory = append(state.Memory, c.memory.byKey[key].Memo)
	}
	return state
}

func (s StrategyState) applyTo(c *Core) {
	if s.Name != c.strategy.Name {
		c.warn("skipped the memory of strategy %q, which is not the one in use", s.Name)
		return
	}
	c.memory = Memory{}
	for _, memo := range s.Memory {
		c.memory.Set(memo.Key, memo.Values...)
	}
}
