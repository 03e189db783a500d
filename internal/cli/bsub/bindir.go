package bsub

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// keepCommands tells a job that will not have this process's PATH where the LSF commands are, so that its host can
// put them on the one that it gets.
func (r *Request) keepCommands() {
	lacks := func(name string) bool {
		return !slices.ContainsFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}
	if r.LoginShell == "" && !lacks("PATH") {
		return
	}
	for _, v := range [][2]string{{"LSF_BINDIR", commandDir()}, {"LSF_ENVDIR", os.Getenv("LSF_ENVDIR")}} {
		if name, value := v[0], v[1]; value != "" && lacks(name) && !slices.Contains(r.env.exclude, name) {
			r.Env = append(r.Env, name+"="+value)
		}
	}
}

// commandDir returns the directory of the links that `xce link` has made, or nothing if none is to be found.
func commandDir() string {
	if dir := os.Getenv("LSF_BINDIR"); dir != "" {
		return dir
	}
	for _, name := range []string{filepath.Join(filepath.Dir(os.Args[0]), "blaunch"), "blaunch"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if path, err = filepath.Abs(path); err == nil {
			return filepath.Dir(path)
		}
	}
	return ""
}
