package jobfile

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/sched"
)

// The resources whose charges name devices.
const (
	GPUResource = "gpu"
	CPUResource = "cpu"
)

// Named returns the charge that names the job's GPUs or CPUs on this host. It is zero if none does.
func (j Job) Named(resource string) sched.Charge {
	for _, c := range j.Allocation.Charges {
		if c.Devices != "" && c.Resource == resource && c.Host == j.Host {
			return c
		}
	}
	return sched.Charge{}
}

// HasGPUs reports whether the job has any, on whichever host.
func (j Job) HasGPUs() bool {
	return slices.ContainsFunc(j.Allocation.Charges, func(c sched.Charge) bool { return c.Resource == GPUResource && c.Host != "" })
}

// launcherVariables keep MPICH's hydra from giving every rank the first host's devices. Each rank then has the
// environment of its own host's task.
func (j Job) launcherVariables() []variable {
	const hydra = "HYDRA_ENV"
	hasDevices := func(c sched.Charge) bool { return c.Devices != "" }
	if len(j.Allocation.Hosts) < 2 || !j.HasGPUs() && !slices.ContainsFunc(j.Allocation.Charges, hasDevices) {
		return nil
	}
	return []variable{{hydra, cmp.Or(j.Getenv(hydra), "none")}}
}
