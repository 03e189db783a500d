package faulttest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
)

func TestBsubWithNoAnswerInvitesNoRetry(t *testing.T) {
	dir := clustertest.TempDir(t)
	listener, err := rpc.Listen(filepath.Join(dir, rpc.SocketName))
	must(t, err)
	defer listener.Close()
	go func() {
		defer listener.Close()
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			hello, _ := rpc.ReadHello(conn)
			_ = rpc.Answer(conn, hello, rpc.Welcome{})
			_, _ = rpc.NewConn(conn).ReadRequest()
		}
	}()
	for _, want := range []struct {
		code int
		text string
	}{{1, "the outcome is unknown"}, {255, "Job not submitted"}} {
		bsub := clustertest.Command(t, "xce", "true")
		bsub.Args[0] = "bsub"
		bsub.Env = append(bsub.Environ(), "XCE_DIR="+dir, "XCE_PATIENCE=0s")
		if got := clustertest.Run(t, bsub); got.Code != want.code || !strings.Contains(got.Stderr, want.text) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
