package accounts

import (
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

const bytesPerGB = 1 << 30

// waitBounds are those of each row's Waits.
var waitBounds = [...]time.Duration{
	time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour, 24 * time.Hour,
}

// A row is a wire.ReportRow in the making.
type row struct {
	wire.ReportRow
	licences map[string]float64
	// waits counts each wait under the first bound that holds it.
	waits [len(waitBounds) + 1]int
}

// add counts what a use has from one time up to another. from is within it.
func (r *row) add(u *state.Use, from, until int64) {
	if u.Starts && from == u.From {
		r.Attempts++
		r.WaitHours += u.Wait.Hours()
		r.LongestWait = max(r.LongestWait, u.Wait)
		bucket, _ := slices.BinarySearch(waitBounds[:], u.Wait)
		r.waits[bucket]++
	}
	ends := u.To < until
	if ends {
		r.Done += u.Done
		r.Exited += u.Exited
	}
	hours := time.Duration(max(min(u.To, until)-max(u.From+int64(u.Setup), from), 0)).Hours()
	if u.Length() > 0 {
		r.CPUHours += u.CPUTime.Hours() * hours / u.Length().Hours()
	} else if ends {
		r.CPUHours += u.CPUTime.Hours()
	}
	if u.Suspended {
		r.SuspendedSlotHours += float64(u.Slots) * hours
		return
	}
	r.SlotHours += float64(u.Slots) * hours
	r.GPUHours += u.GPUs.Float() * hours
	r.ReservedGBHours += float64(u.ReservedMemory) / bytesPerGB * hours
	r.PeakGBHours += float64(u.PeakMemory) / bytesPerGB * hours
	r.MaxReservedMemory, r.MaxPeakMemory = max(r.MaxReservedMemory, u.ReservedMemory), max(r.MaxPeakMemory, u.PeakMemory)
	for _, l := range u.Licences {
		if r.licences == nil {
			r.licences = map[string]float64{}
		}
		r.licences[l.Resource] += l.Amount.Float() * hours
	}
}

func (r *row) finish() wire.ReportRow {
	for _, name := range slices.Sorted(maps.Keys(r.licences)) {
		r.Licences = append(r.Licences, wire.LicenceUse{Resource: name, Hours: r.licences[name]})
	}
	attempts := 0
	for i, bound := range waitBounds {
		attempts += r.waits[i]
		r.Waits = append(r.Waits, wire.WaitBucket{UpTo: bound, Attempts: attempts})
	}
	return r.ReportRow
}
