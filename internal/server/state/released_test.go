package state

import (
	"testing"

	"github.com/myxce/xce/internal/test/compat"
)

func TestReadsEveryFieldThatAReleaseStored(t *testing.T) {
	compat.CheckSamples(t, "store.Request", requestCodec.Unmarshal)
	compat.CheckSamples(t, "store.Spec", specCodec.Unmarshal)
	compat.CheckSamples(t, "store.Chunk", chunkCodec.Unmarshal)
	compat.CheckSamples(t, "store.ArchivedJob", archivedJobCodec.Unmarshal)
	compat.CheckSamples(t, "store.Task", elementCodec.Unmarshal)
}
