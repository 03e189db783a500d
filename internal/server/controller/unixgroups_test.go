//go:build linux

package controller

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/config"
)

// fakeGetent reads the files passwd and group beside it.
const fakeGetent = `#!/bin/sh
file=$(dirname "$0")/$1; shift; code=0
[ $# = 0 ] && cat "$file"
for name; do grep "^$name:" "$file" || code=2; done
exit $code
`

func TestUnixGroupsFollowTheSystem(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755)) }
	write("getent", fakeGetent)
	write("passwd", "ann:x:1:50::/:\nsim:x:2:60::/:\n")
	write("group", "chips:x:50:bob\nsim:x:60:bob\n")
	write("xce.yaml", "unix_groups: [chips, sim, gone]\nadmins: [chips, sim]")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	settings, err := config.Load(filepath.Join(dir, "xce.yaml"))
	must(t, err)
	h := startWith(t, Options{Dir: t.TempDir(), Config: settings})
	expect := func(members ...string) {
		t.Helper()
		info, err := h.client.Cluster(t.Context())
		must(t, err)
		got := slices.DeleteFunc([]string{"ann", "bob", "cy", "sim"}, func(user string) bool { return !info.Config.UsersMatch(info.Admins, user) })
		if !slices.Equal(got, members) {
			t.Fatalf("the list holds %v, want %v", got, members)
		}
	}
	expect("ann", "bob", "sim")

	// The user sim wins over the group, so bob is not let in through that.
	write("group", "chips:x:50:cy\nsim:x:60:bob\n")
	_, err = h.client.Reload(t.Context())
	must(t, err)
	expect("ann", "cy", "sim")

	write("group", "")
	warnings, err := h.client.Reload(t.Context())
	must(t, err)
	expect("ann", "cy", "sim")
	if text := strings.Join(warnings, "\n"); !strings.Contains(text, "chips is not found any more") || !strings.Contains(text, "no Unix group gone") {
		t.Errorf("warnings: %s", text)
	}
}
