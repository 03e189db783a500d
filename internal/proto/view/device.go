package view

import (
	"strings"

	"github.com/myxce/xce/sched"
)

// Device is a GPU of a host, or one of its CPUs that a job is bound to.
type Device struct {
	// Type is "gpu" or "cpu".
	Type  string `json:"type"`
	ID    string `json:"id"`
	UUID  string `json:"uuid,omitzero"`
	Model string `json:"model,omitzero"`
	// Memory is in MB.
	Memory         float64 `json:"memory_mb,omitzero"`
	ReservedMemory float64 `json:"reserved_memory_mb,omitzero"`
	Shared         bool    `json:"shared"`
	// Jobs run on it. They and the Suspended are written "12" or "12[3]".
	Jobs      []string `json:"jobs"`
	Suspended []string `json:"suspended_jobs"`
}

func newDevice(d sched.DeviceUse) Device {
	return Device{
		Type: d.Resource, ID: d.ID, UUID: d.UUID, Model: d.Model, Memory: d.Memory.Float(), ReservedMemory: d.ReservedMemory.Float(),
		Shared: d.Shared, Jobs: All(d.Running, sched.JobRef.String), Suspended: All(d.Suspended, sched.JobRef.String),
	}
}

// JobDevices is the GPUs or the CPUs that a job has on one host.
type JobDevices struct {
	Host   string   `json:"host"`
	Type   string   `json:"type"`
	IDs    []string `json:"ids"`
	Shared bool     `json:"shared"`
}

// DevicesOf lists the devices that an allocation names, in the order of its hosts.
func DevicesOf(a sched.Allocation) (devices []JobDevices) {
	for _, c := range a.Charges {
		if c.Devices != "" {
			devices = append(devices, JobDevices{Host: c.Host, Type: c.Resource, IDs: strings.Split(c.Devices, ","), Shared: c.Shared})
		}
	}
	return devices
}
