package layout

import (
	"os"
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
	"sched/controller":     {"internal/server", "internal/config", "internal/probe", "internal/proto", "internal/statefile", "internal/textui", "internal/version", "sched/driver", "simdriver", "wire/client", "wire/recording"},
	"sched/adaptive":       {"sched"},
	"sched/driver":         {"sched"},
	"simdriver":            {"sched/adaptive", "simdriver/workload", "wire/recording"},
	"simdriver/workload":   {"sched"},
	"wire":                 {"sched", "workermgr", "internal/proto/frame"},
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
			isHeavy := within(dependency, "github.com/hashicorp", "net/http") && name != "sched/controller"
			if isOwn && !reaches(name, own) || isHeavy {
				t.Errorf("%s reaches %s", name, dependency)
			}
		}
	}
}

func TestCommandsLinkNoServerCode(t *testing.T) {
	server := []string{
		module + "sched/driver", module + "internal/server", module + "internal/host", "github.com/hashicorp", "go.etcd.io",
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

// wings lists each folder of internal with the others that its packages may import. Tests may import any.
var wings = map[string][]string{
	"server": {"proto", "config", "probe", "statefile", "textui", "version"},
	"host":   {"proto", "probe", "statefile", "textui", "version"},
	"proto":  {"statefile", "version"},
	"cli":    {"proto", "config", "textui", "version"},
	"sim":    {"config", "textui"},
	"config": {"textui", "version"},
	"tools":  {"cli"},
	"test":   {"server", "host", "proto", "cli", "sim", "config", "textui", "version"},

	"probe": {"proto", "textui"}, "statefile": nil, "textui": nil, "version": nil,
}

// exceptions holds the packages whose imports within internal differ from their wing's.
var exceptions = map[string][]string{
	// A private cluster is a controller too. Only xce-controller links it.
	"cli/runcmd": {"cli", "server", "proto", "config", "textui"},
	// The state machine does no I/O.
	"server/state": {"proto", "version"},
}

func TestWingsImportOnlyWhatTheyMay(t *testing.T) {
	folders, err := os.ReadDir("../..")
	if err != nil || len(folders) > 12 {
		t.Errorf("internal has %d folders, and may have 12 (%v)", len(folders), err)
	}
	for _, line := range goList(t, "-f", `{{.ImportPath}},{{join .Imports ","}}`, module+"internal/...") {
		paths := strings.Split(line, ",")
		name := strings.TrimPrefix(paths[0], module+"internal/")
		wing, _, _ := strings.Cut(name, "/")
		others, listed := wings[wing]
		if !listed {
			t.Errorf("internal/%s is in no wing", name)
		}
		allowed := append([]string{wing}, others...)
		if own, differs := exceptions[name]; differs {
			allowed = own
		}
		for _, path := range paths[1:] {
			if imported, isInternal := strings.CutPrefix(path, module+"internal/"); isInternal && !within(imported, allowed...) {
				t.Errorf("internal/%s imports internal/%s", name, imported)
			}
		}
	}
}

func TestStateMachineImportsNoDiskOrNetwork(t *testing.T) {
	for _, path := range goList(t, "-f", `{{join .Imports " "}}`, module+"internal/server/state") {
		if within(path, "os", "net", "context", "math/rand", "crypto/rand", "github.com/hashicorp", "go.etcd.io") {
			t.Errorf("state imports %s", path)
		}
	}
}
