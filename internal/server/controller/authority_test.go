package controller

import (
	"bytes"
	"testing"

	"github.com/myxce/xce/internal/server/store"
)

func TestRestoredControllerHasItsAuthorityBeforeItLeads(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	var backup bytes.Buffer
	must(t, h.client.Backup(t.Context(), &backup))
	dir := t.TempDir()
	must(t, store.Restore(dir, &backup))

	restored, err := Open(t.Context(), Options{Dir: dir, Logger: quiet})
	must(t, err)
	defer func() { must(t, restored.close()) }()
	if !bytes.Equal(restored.network.credentials.Load().authority.Marshal(), h.network.credentials.Load().authority.Marshal()) {
		t.Error("workers that connect now meet another cluster's authority")
	}
}
