package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/wire"
)

// Mark names the file, and how far it has been written.
func (a *Archive) Mark() boltfile.Mark { return a.file.Mark() }

// IsSealed is false if a release without seals wrote the file last. The next Flush seals it as it is.
func (a *Archive) IsSealed() bool { return a.file.IsSealed() }

// Size returns the bytes that Verify may have to read.
func (a *Archive) Size() int64 { return a.file.Size() }

// Verify starts to check the whole file. Nothing is written until that ends, since a write could spread damage.
func (a *Archive) Verify(ctx context.Context) <-chan error {
	result := make(chan error, 1)
	a.writing.Lock()
	go func() {
		defer a.writing.Unlock()
		if a.file.IsSealed() {
			result <- a.explain(a.file.Verify(ctx))
		} else {
			result <- a.read(checkRecords)
		}
	}()
	return result
}

// checkRecords goes by the checksums of single records, for want of a seal.
func checkRecords(r *boltfile.Reader) error {
	for item := range r.All {
		var isSound bool
		switch item.Bucket {
		case jobsBucket, elementsBucket:
			_, err := wire.ReadFrame(bytes.NewReader(item.Value), len(item.Value))
			isSound = err == nil
		case blobsBucket:
			hash := sha256.Sum256(item.Value)
			isSound = bytes.Equal(hash[:], item.Key)
		case ledgerBucket, auditBucket, causesBucket, setsBucket, gapsBucket, patchesBucket:
			_, isSound = payloadOf(item.Bucket, item.Key, item.Value)
		default:
			isSound = slices.Contains(sharedBuckets, item.Bucket) || item.Bucket == templatesBucket || item.Bucket == progressBucket
		}
		if !isSound {
			return errChecksum(item.Bucket, item.Key)
		}
	}
	return nil
}
