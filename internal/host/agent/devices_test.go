//go:build linux

package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/resmgr"
)

func writeTree(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func standInGPUTool(t *testing.T, script string) {
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{gpuTool: "#!/bin/sh\n" + script})
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestGPUsAreFoundWithinTheVisibleOnes(t *testing.T) {
	standInGPUTool(t, `[ "$*" = "--query-gpu=index,uuid,name,memory.total --format=csv,noheader,nounits" ] || exit 2
echo '0, GPU-aa11, Tesla V100-SXM2-16GB, 16160'
echo 'Unable to determine the device handle for GPU 0000:3B:00.0: Unknown Error'
echo '2, GPU-ab22, NVIDIA GB10, [N/A]'
exit 15`)
	all, err := queryGPUs(t.Context())
	want := []resmgr.GPU{
		{ID: "0", UUID: "GPU-aa11", Model: "Tesla V100-SXM2-16GB", Memory: 16160 * resmgr.One}, {ID: "2", UUID: "GPU-ab22", Model: "NVIDIA GB10"},
	}
	if diff := cmp.Diff(want, all); err != nil || diff != "" {
		t.Fatalf("%v (-want +got):\n%s", err, diff)
	}
	for visible, want := range map[string]string{
		"2,0,2": "2 0", "GPU-ab": "2", "GPU-a": "", "0,1,2": "0", "": "", "-1": "", "MIG-1,MIG-2": "MIG-1 MIG-2",
	} {
		var ids []string
		for _, g := range visibleGPUs(all, visible) {
			ids = append(ids, g.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%q leaves %q, want %q", visible, got, want)
		}
	}
	if got := assumedGPUs("3,GPU-x,-1,4"); !cmp.Equal(got, []resmgr.GPU{{ID: "3"}, {ID: "GPU-x"}}) {
		t.Errorf("without the tool: %v", got)
	}
}

func TestAGPUToolThatListsNone(t *testing.T) {
	for script, want := range map[string]string{
		"echo No devices were found; exit 6": "<nil>", "echo NVIDIA-SMI has failed; exit 9": "has failed", "echo what": "listed no GPU",
	} {
		standInGPUTool(t, script)
		if gpus, err := queryGPUs(t.Context()); gpus != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, %v; want %s", script, gpus, err, want)
		}
	}
	standInGPUTool(t, "sleep 1000")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := queryGPUs(ctx); !strings.Contains(fmt.Sprint(err), "did not answer") {
		t.Errorf("one that hangs: %v", err)
	}
}

func TestTopologyHasOnlyTheAllowedCPUs(t *testing.T) {
	dir, files := t.TempDir(), map[string]string{}
	for cpu := range 8 {
		files[fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu)] = fmt.Sprintf("%d,%d\n", cpu%4, cpu%4+4)
		files[fmt.Sprintf("cpu%d/node%d", cpu, cpu%2)] = ""
	}
	writeTree(t, dir, files)
	if got, want := readTopology(dir, []int{0, 1, 2, 4, 5, 7}), []string{"0,4 2", "1,5 7"}; !cmp.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := readTopology(t.TempDir(), []int{2, 3}), []string{"2 3"}; !cmp.Equal(got, want) {
		t.Errorf("without sysfs: got %q, want %q", got, want)
	}
}
