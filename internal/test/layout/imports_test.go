package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/myxce/xce/"

// mayImport lists each public package with what it may import, beside what those import in turn.
var mayImport = map[string][]string{
	"resmgr":               nil,
	"resmgr/window":        nil,
	"resmgr/resreq":        {"resmgr"},
	"workermgr":            {"resmgr", "resmgr/window"},
	"workermgr/worker":     {"internal/host", "internal/probe", "internal/proto", "internal/statefile", "internal/textui", "internal/version", "wire"},
	"sched":                {"resmgr/resreq", "resmgr/window"},
	"sched/driver":         {"sched"},
	"simdriver":            {"sched", "simdriver/workload", "wire/recording"},
	"simdriver/workload":   {"sched"},
	"wire":                 {"sched", "workermgr"},
	"wire/recording":       {"wire", "internal/proto/codec"},
	"internal/proto/codec": {"internal/proto/scratch"},
	"wire/client":          {"wire", "internal/proto/codec", "internal/proto/rpc", "internal/proto/submission", "internal/version"},
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Fields(string(out))
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func reaches(from, to string) bool {
	if from == to || strings.HasPrefix(from, "internal/") && within(to, from) {
		return true
	}
	return slices.ContainsFunc(mayImport[from], func(next string) bool { return reaches(next, to) })
}

func TestPublicPackagesImportOnlyWhatTheyMay(t *testing.T) {
	for _, path := range goList(t, module+"...") {
		name := strings.TrimPrefix(path, module)
		if within(name, "internal", "cmd", "examples") {
			continue
		}
		if _, listed := mayImport[name]; !listed {
			t.Errorf("%s is public, which is a lasting promise: list it here or move it to internal", name)
		}
		for _, dependency := range goList(t, "-deps", path) {
			own, isOwn := strings.CutPrefix(dependency, module)
			if isOwn && !reaches(name, own) || within(dependency, "github.com/hashicorp", "net/http") {
				t.Errorf("%s reaches %s", name, dependency)
			}
		}
	}
}

func TestCommandsLinkNoServerCode(t *testing.T) {
	server := []string{
		module + "sched/driver", module + "internal/server/controller", module + "internal/server/store", module + "internal/host/agent",
		module + "internal/server/apiserver", "github.com/hashicorp", "go.etcd.io",
	}
	for command, barred := range map[string][]string{
		"xce-sim": server,
		// Every submission pays for the start-up of xce.
		"xce": append(server, "net/http", "crypto/tls", "go.yaml.in", "github.com/klauspost"),
	} {
		for _, dependency := range goList(t, "-deps", module+"cmd/"+command) {
			if within(dependency, barred...) {
				t.Errorf("%s reaches %s", command, dependency)
			}
		}
	}
}

func TestCoreImportsNothingImpure(t *testing.T) {
	for _, path := range goList(t, "-f", `{{join .Imports " "}}`, module+"sched") {
		if within(path, "os", "io", "net", "log", "context", "runtime", "math/rand", "crypto/rand") {
			t.Errorf("sched imports %s", path)
		}
	}
}
