package archive

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/resmgr"
)

// Each attempt writes a use, and a report may read millions. So a use is a row of varints and counted strings, which
// is a quarter the size of a Cap'n Proto message. Fields may be added at its end.

// A use's key is its length class, its end, its job, and what tells it from others of those.
// Those that reach into a period are found by looking ahead, in each class, for as long as that class's longest.
const (
	useKeySize = 1 + 8 + 8 + 4 + 4 + 1
	// The uses of class 0 take about a second at most, and each class holds those up to four times as long.
	shortestClassBits = 30
	lengthClasses     = 18
)

func lengthClass(u *state.Use) byte {
	return byte((bits.Len64(uint64(u.To-u.From)>>shortestClassBits) + 1) / 2)
}

// longestIn stops at 146 years, so that it can be added to a time.
func longestIn(class byte) int64 { return 1 << min(shortestClassBits+2*class, 62) }

// useKeyAt returns the start of the keys of the uses that end at a time.
func useKeyAt(class byte, end int64) []byte { return append([]byte{class}, numbers(end)...) }

func endOfUse(key []byte) int64 { return number(key[:min(len(key), 1+8)]) }

const (
	useStarts = 1 << iota
	useSuspended
)

func useEntry(u *state.Use) state.ArchiveItem {
	const usualSize = 112
	b := append(make([]byte, 0, usualSize), lengthClass(u))
	b = binary.BigEndian.AppendUint64(b, uint64(u.To))
	b = binary.BigEndian.AppendUint64(b, uint64(u.Job.ID))
	b = binary.BigEndian.AppendUint32(b, uint32(u.Job.Index))
	b = binary.BigEndian.AppendUint32(b, uint32(u.Attempt))
	b = append(b, u.Part)

	var flags int64
	if u.Starts {
		flags |= useStarts
	}
	if u.Suspended {
		flags |= useSuspended
	}
	for _, n := range [...]int64{
		flags, u.To - u.From, int64(u.Setup), int64(u.Wait), int64(u.Done), int64(u.Exited),
		int64(u.Slots), int64(u.GPUs), int64(u.CPUTime), u.ReservedMemory, u.PeakMemory, int64(len(u.Licences)),
	} {
		b = binary.AppendVarint(b, n)
	}
	for _, text := range [...]string{u.Payer.User, u.Payer.Project, u.Payer.Queue, u.Payer.UserGroup, u.Payer.JobGroup} {
		b = appendText(b, text)
	}
	for _, l := range u.Licences {
		b = binary.AppendVarint(appendText(b, l.Resource), int64(l.Amount))
	}
	return newEntry(ledgerBucket, b[:useKeySize:useKeySize], b[useKeySize:])
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// A useReader decodes uses, and makes a string of each name only once.
type useReader struct {
	rest  []byte
	short bool
	names map[string]string
}

var errMalformedUse = errors.New("an entry of the ledger is malformed")

// read replaces u, and reuses its list of licences.
func (r *useReader) read(key, payload []byte, u *state.Use) error {
	if len(key) != useKeySize {
		return errMalformedUse
	}
	u.To, u.Job.ID = endOfUse(key), number(key[9:17])
	u.Job.Index, u.Attempt, u.Part = int(binary.BigEndian.Uint32(key[17:])), int(binary.BigEndian.Uint32(key[21:])), key[25]

	r.rest = payload
	flags := r.number()
	u.Starts, u.Suspended = flags&useStarts != 0, flags&useSuspended != 0
	u.From, u.Setup, u.Wait = u.To-r.number(), time.Duration(r.number()), time.Duration(r.number())
	u.Done, u.Exited, u.Slots, u.GPUs = int(r.number()), int(r.number()), int(r.number()), resmgr.Amount(r.number())
	u.CPUTime, u.ReservedMemory, u.PeakMemory = time.Duration(r.number()), r.number(), r.number()
	licences := r.number()
	u.Payer = state.Payer{User: r.text(), Project: r.text(), Queue: r.text(), UserGroup: r.text(), JobGroup: r.text()}
	u.Licences = u.Licences[:0]
	for ; licences > 0 && !r.short; licences-- {
		u.Licences = append(u.Licences, state.Licence{Resource: r.text(), Amount: resmgr.Amount(r.number())})
	}
	if r.short {
		return errMalformedUse
	}
	return nil
}

func (r *useReader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.short = true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *useReader) text() string {
	const maxNames = 10_000
	size := r.number()
	if size < 0 || size > int64(len(r.rest)) {
		r.short = true
		return ""
	}
	raw := r.rest[:size]
	r.rest = r.rest[size:]
	name, known := r.names[string(raw)]
	if !known {
		if r.names == nil || len(r.names) == maxNames {
			r.names = map[string]string{}
		}
		name = string(raw)
		r.names[name] = name
	}
	return name
}
