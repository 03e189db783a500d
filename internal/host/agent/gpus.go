//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
)

const (
	gpuTool = "nvidia-smi"
	// noGPUsText is what the tool says, as it fails, on a machine that has the driver and no GPU.
	noGPUsText = "No devices were found"
)

// queryGPUs asks nvidia-smi for the machine's GPUs, until ctx ends.
func queryGPUs(ctx context.Context) ([]resmgr.GPU, error) {
	cmd := exec.CommandContext(ctx, gpuTool, "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader,nounits")
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.Output()
	said := string(output)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		said += string(failed.Stderr)
	}
	gpus := parseGPUs(string(output))
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer in time", gpuTool)
	case len(gpus) > 0: // it also fails if just one has fallen off the bus
		return gpus, (&resmgr.Devices{GPUs: gpus}).Check()
	case strings.Contains(said, noGPUsText) || err == nil && strings.TrimSpace(said) == "":
		return nil, nil
	case err == nil:
		err = errors.New("it listed no GPU")
	}
	return nil, fmt.Errorf("%s: %w: %q", gpuTool, err, textui.Truncate(strings.TrimSpace(said), 200))
}

// parseGPUs skips the lines that are about no working GPU, such as warnings.
func parseGPUs(output string) (gpus []resmgr.GPU) {
	for line := range strings.Lines(output) {
		fields := strings.Split(line, ",")
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if _, err := strconv.ParseUint(fields[0], 10, 16); err != nil || len(fields) < 4 || !strings.HasPrefix(fields[1], "GPU-") {
			continue
		}
		last := len(fields) - 1
		memory, _ := strconv.ParseUint(strings.TrimSuffix(fields[last], " MiB"), 10, 32) // it may be "[N/A]"
		gpus = append(gpus, resmgr.GPU{
			ID: fields[0], UUID: fields[1], Model: strings.Join(fields[2:last], " "), Memory: resmgr.Amount(memory) * resmgr.One,
		})
	}
	return gpus
}

func splitVisible(visible string) []string {
	return strings.FieldsFunc(visible, func(r rune) bool { return r == ',' || r == ' ' })
}

// visibleGPUs returns those that a value of CUDA_VISIBLE_DEVICES names: by index, or by a UUID or its start.
// As for CUDA, the list ends at the first name that stands for none.
func visibleGPUs(all []resmgr.GPU, visible string) (gpus []resmgr.GPU) {
	for _, name := range splitVisible(visible) {
		named := slices.DeleteFunc(slices.Clone(all), func(g resmgr.GPU) bool {
			return g.ID != name && (!strings.HasPrefix(name, "GPU-") || !strings.HasPrefix(g.UUID, name))
		})
		if strings.HasPrefix(name, "MIG-") && len(all) > 0 { // the query does not list the parts of a GPU
			named = []resmgr.GPU{{ID: name, UUID: name}}
		}
		if len(named) != 1 {
			break
		}
		if !slices.Contains(gpus, named[0]) {
			gpus = append(gpus, named[0])
		}
	}
	return gpus
}

// assumedGPUs is visibleGPUs for a machine whose GPUs are not known. It takes each index and UUID on trust.
func assumedGPUs(visible string) (gpus []resmgr.GPU) {
	for _, name := range splitVisible(visible) {
		_, err := strconv.ParseUint(name, 10, 16)
		if err != nil && !strings.HasPrefix(name, "GPU-") && !strings.HasPrefix(name, "MIG-") {
			break
		}
		if g := (resmgr.GPU{ID: name}); !slices.Contains(gpus, g) {
			gpus = append(gpus, g)
		}
	}
	return gpus
}
