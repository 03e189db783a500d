package journal

import (
	"testing"

	"github.com/myxce/xce/internal/test/compat"
)

func TestReadsEveryFieldThatAReleaseStored(t *testing.T) {
	compat.CheckSamples(t, "journal.Record", recordCodec.Unmarshal)
}
