package rpc

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestUserOfADirectoryServiceHasAName(t *testing.T) {
	getent := filepath.Join(t.TempDir(), "getent")
	script := "#!/bin/sh\n[ \"$*\" = 'passwd 61010' ] && echo ada:x:61010:100::/home/ada:/bin/sh\n"
	if err := os.WriteFile(getent, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(getent))
	var cache nameCache
	for uid, want := range map[uint32]string{0: "root", 61010: "ada", 61011: "61011"} {
		if got := cache.of(uid); got != want {
			t.Errorf("user %d is named %q, want %q", uid, got, want)
		}
	}

	t.Setenv("PATH", t.TempDir())
	entry, _ := cache.byUID.Load(uint32(61010))
	entry.(*cachedName).expires = time.Time{}
	if got := cache.of(61010); got != "ada" {
		t.Errorf("while the service is down, the user is named %q", got)
	}
}
