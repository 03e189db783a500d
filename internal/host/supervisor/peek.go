//go:build linux

package supervisor

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
)

const (
	followInterval = 100 * time.Millisecond
	// maxPeeks bounds the threads that the readers of one job's output can lose to a dead mount.
	maxPeeks = 64
)

// output is one of a job's files, open for a peek.
type output struct {
	file *os.File
	kind rpc.ChunkKind
}

func (j *job) peek(st *stream, follow bool) {
	defer j.peeks.Add(-1)
	if j.peeks.Add(1) > maxPeeks {
		st.fail("the output of job %s already has %d readers", j.Attempt.Job, maxPeeks)
		return
	}
	st.read(nil)
	for j.files.Load() == nil && follow && !j.hasEnded() && st.pause(followInterval) {
	}
	var outputs []output
	var err error
	if f := j.files.Load(); f != nil {
		err = j.asOwner(func() (err error) {
			outputs, err = f.reopen()
			return err
		})
	}
	for _, o := range outputs {
		defer o.file.Close()
	}
	for last := false; err == nil && !last; {
		last = !follow || j.hasEnded()
		err = sendNew(st, outputs)
		if !last && !st.pause(followInterval) {
			return
		}
	}
	if err != nil {
		st.fail("cannot read the output of job %s: %v", j.Attempt.Job, err)
		return
	}
	st.conclude(rpc.Chunk{Kind: rpc.Exit})
}

func (j *job) hasEnded() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (f *files) reopen() (outputs []output, err error) {
	add := func(path string, kind rpc.ChunkKind) {
		var file *os.File
		if path == "" || err != nil {
			return
		}
		if file, err = openFile(path, syscall.O_RDONLY); err == nil {
			outputs = append(outputs, output{file, kind})
		}
	}
	add(f.stdoutPath, rpc.Stdout)
	if f.stderrPath != f.stdoutPath {
		add(f.stderrPath, rpc.Stderr)
	}
	return outputs, err
}

// sendNew sends what plain files have gained, up to their present ends, so a busy job cannot make it endless.
func sendNew(st *stream, outputs []output) error {
	buffer := make([]byte, chunkSize)
	for _, o := range outputs {
		info, err := o.file.Stat()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			continue
		}
		at, err := o.file.Seek(0, io.SeekCurrent)
		for n := 0; err == nil && at < info.Size(); at += int64(n) {
			n, err = o.file.Read(buffer)
			if n > 0 && !st.send(rpc.Chunk{Kind: o.kind, Data: buffer[:n]}) {
				return nil
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}
