//go:build linux

package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/resmgr"
)

const cpuDir = "/sys/devices/system/cpu"

// allowedCPUs lists those that this process may run on. It is empty if the kernel does not tell.
func allowedCPUs() (cpus []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &set) != nil {
		return nil
	}
	for id := range resmgr.MaxDevices {
		if set.IsSet(id) {
			cpus = append(cpus, id)
		}
	}
	return cpus
}

// readTopology groups CPUs as resmgr.Devices does. Where dir does not tell, each is a core of one same node.
func readTopology(dir string, cpus []int) (nodes []string) {
	type core struct {
		siblings string
		threads  []string
	}
	byNode := map[int][]core{}
	for _, id := range cpus {
		name := strconv.Itoa(id)
		own, node := filepath.Join(dir, "cpu"+name), 0
		if links, _ := filepath.Glob(own + "/node[0-9]*"); len(links) > 0 {
			node, _ = strconv.Atoi(strings.TrimPrefix(filepath.Base(links[0]), "node"))
		}
		listed, _ := os.ReadFile(own + "/topology/thread_siblings_list")
		siblings := cmp.Or(string(listed), name)
		i := slices.IndexFunc(byNode[node], func(c core) bool { return c.siblings == siblings })
		if i < 0 {
			i, byNode[node] = len(byNode[node]), append(byNode[node], core{siblings: siblings})
		}
		byNode[node][i].threads = append(byNode[node][i].threads, name)
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		var cores []string
		for _, c := range byNode[node] {
			cores = append(cores, strings.Join(c.threads, ","))
		}
		nodes = append(nodes, strings.Join(cores, " "))
	}
	return nodes
}
