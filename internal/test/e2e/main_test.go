package e2e

import (
	"testing"

	"github.com/myxce/xce/workermgr/worker"
)

func TestMain(m *testing.M) {
	worker.Init()
	m.Run()
}
