//go:build linux

package agent

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/resmgr"
)

const (
	// gpuWait is how long the first join waits for nvidia-smi, and gpuPatience how long one run of that may take.
	gpuWait     = 5 * time.Second
	gpuPatience = time.Minute
	gpuRetry    = time.Minute
)

var errDevicesChanged = errors.New("the host's GPUs have been found")

// inventory is what the worker knows of its GPUs and CPUs.
type inventory struct {
	devices atomic.Pointer[resmgr.Devices]
	// changed ends a session, so that the next join tells of the GPUs.
	changed chan struct{}
}

// current is for a join.
func (v *inventory) current() *resmgr.Devices {
	select {
	case <-v.changed:
	default:
	}
	return v.devices.Load()
}

// findDevices waits a moment for the GPUs, and goes on looking for them in the background.
func (a *agent) findDevices(ctx context.Context) {
	if a.Rig.Hardware != nil {
		return
	}
	visible, restricted := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	assumed := resmgr.Devices{GPUs: assumedGPUs(visible), ListsGPUs: visible != "", CPUs: readTopology(cpuDir, allowedCPUs())}
	a.inventory.changed = make(chan struct{}, 1)
	a.inventory.devices.Store(&assumed)
	if _, err := exec.LookPath(gpuTool); err != nil {
		return
	}
	answered := make(chan struct{}, 1)
	a.background.Go(func() {
		gpus, ok := a.awaitGPUs(ctx, answered)
		if !ok {
			return
		}
		if restricted {
			gpus = visibleGPUs(gpus, visible)
		}
		a.log.Info("found the host's GPUs", "count", len(gpus))
		a.inventory.devices.Store(&resmgr.Devices{GPUs: gpus, ListsGPUs: true, CPUs: assumed.CPUs})
		a.inventory.changed <- struct{}{}
		close(answered)
	})
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(gpuWait):
		a.log.Warn(gpuTool + " is slow; until it answers, the host has the GPUs that its configuration gives it")
	}
}

// awaitGPUs asks until it has an answer or ctx ends, and tells of the first failure.
func (a *agent) awaitGPUs(ctx context.Context, failed chan<- struct{}) (gpus []resmgr.GPU, ok bool) {
	for first := true; ; first = false {
		attempt, cancel := context.WithTimeout(ctx, gpuPatience)
		gpus, err := queryGPUs(attempt)
		cancel()
		if err == nil || ctx.Err() != nil {
			return gpus, err == nil
		}
		if first {
			a.log.Warn("cannot find the host's GPUs; until then, it has those that its configuration gives it", "error", err)
			failed <- struct{}{}
		}
		select {
		case <-ctx.Done():
			return nil, false
		case <-time.After(gpuRetry):
		}
	}
}

// awaitChange returns why a session must end.
func (v *inventory) awaitChange(session context.Context) error {
	select {
	case <-v.changed:
		return errDevicesChanged
	case <-session.Done():
		return context.Cause(session)
	}
}
