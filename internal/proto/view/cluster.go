package view

import (
	"encoding/json"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Value is a resource's value. In JSON it is a boolean, a number (MB for memory), a string, or null if absent.
type Value resmgr.Value

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Kind {
	case resmgr.KindBool, resmgr.KindNumber:
		return []byte(resmgr.Value(v).String()), nil
	case resmgr.KindString:
		return json.Marshal(v.Text)
	}
	return []byte("null"), nil
}

// Host is one worker.
type Host struct {
	Name      string `json:"name"`
	Status    string `json:"status"`
	Slots     int    `json:"slots"`
	SlotsUsed int    `json:"slots_used"`
	// Resources holds attributes, configured resources and load. Used holds what jobs have reserved.
	Resources map[string]Value   `json:"resources"`
	Used      map[string]float64 `json:"used"`
	Comment   string             `json:"comment"`
	Fault     string             `json:"fault"`
	Hidden    bool               `json:"hidden"`
	// Version and Level are empty and 0 while the host is unavailable.
	Version string `json:"version"`
	Level   int    `json:"level"`
	// Devices lists the GPUs, and then the CPUs that jobs are bound to.
	Devices []Device `json:"devices"`
}

// NewHost returns the view of h.
func NewHost(h wire.Host) Host {
	v := Host{
		Name: h.Name, Status: h.Status, Slots: h.Slots, SlotsUsed: h.SlotsUsed, Comment: h.Comment, Hidden: h.Hidden,
		Fault: h.Fault, Version: h.Version, Level: h.Level, Devices: All(h.Devices, newDevice),
		Resources: make(map[string]Value, len(h.Values)), Used: make(map[string]float64, len(h.Resources)),
	}
	for _, nv := range h.Values {
		v.Resources[nv.Name] = Value(nv.Value)
	}
	for _, use := range h.Resources {
		v.Used[use.Resource] = use.Used.Float()
	}
	return v
}

// Queue is one queue. Its counts are of jobs and array elements, and then of their slots.
type Queue struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	Priority       int    `json:"priority"`
	Default        bool   `json:"default"`
	Status         string `json:"status"`
	Pending        int    `json:"pending"`
	Running        int    `json:"running"`
	Suspended      int    `json:"suspended"`
	PendingSlots   int    `json:"pending_slots"`
	RunningSlots   int    `json:"running_slots"`
	SuspendedSlots int    `json:"suspended_slots"`
}

// NewQueue returns the view of q.
func NewQueue(q sched.QueueStatus) Queue {
	return Queue{
		Name: q.Queue.Name, Description: q.Queue.Description, Priority: q.Queue.Priority, Default: q.Queue.Default,
		Status: QueueStatus(q), Pending: q.Pending, Running: q.Running, Suspended: q.Suspended,
		PendingSlots: q.PendingSlots, RunningSlots: q.RunningSlots, SuspendedSlots: q.SuspendedSlots,
	}
}

// QueueStatus says in LSF's words whether q accepts jobs and whether it starts them: "Open:Active".
func QueueStatus(q sched.QueueStatus) string {
	accepts, starts := "Open", "Active"
	if q.Queue.Closed {
		accepts = "Closed"
	}
	if q.Queue.Inactive || !q.WindowOpen {
		starts = "Inact"
	}
	return accepts + ":" + starts
}
