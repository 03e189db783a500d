package state

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/scratch"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxNameSize keeps a job's name within what the archive can index.
const maxNameSize = 4096

// describe splits a Spec into a record and its blobs. old is what the job has had so far.
func (v *View) describe(spec Spec, old *extra, now time.Time) (description, error) {
	sub := &spec.Submission
	if len(sub.Name) > maxNameSize || strings.ContainsRune(sub.Name, 0) {
		return description{}, wire.ErrInvalid.Errorf("a job's name may have at most %d bytes, and no NUL", maxNameSize)
	}
	d := description{Job: jobRecord{Name: sub.Name, Command: sub.Command, Stdout: sub.Stdout, Stderr: sub.Stderr}}
	var err error
	if d.Job.Extra, err = extraOf(&spec); err != nil {
		return d, err
	}
	if err := v.addDependency(&d, &spec, old, now); err != nil {
		return d, err
	}
	if err := v.addOutcomes(&d); err != nil {
		return d, err
	}
	data := scratch.Borrow()
	defer data.Return()
	if sub.Script != "" {
		data.Bytes = append(append(data.Bytes, textBlob...), sub.Script...)
		d.Job.Script = v.addBlob(&d, data.Bytes)
	}
	if err := v.addEnv(&d, spec.User.Name, sub.Env); err != nil {
		return d, err
	}
	if v.FeatureLevel() >= version.Second {
		d.Job.Particulars = takeParticulars(&spec)
	}
	sub.Name, sub.Command, sub.Stdout, sub.Stderr, sub.Script, sub.Dependency = "", "", "", "", "", ""
	sub.Env, sub.Array, sub.Held, spec.AvoidHosts = nil, nil, false, nil
	data.Bytes, err = specCodec.Append(append(data.Bytes[:0], templateBlob...), &spec)
	d.Job.Template = v.addBlob(&d, data.Bytes)
	return d, err
}

// addEnv gives d's job an environment: a blob and, from version.Second on, a patch.
func (v *View) addEnv(d *description, user string, env []string) error {
	switch {
	case len(env) == 0:
		return nil
	case slices.ContainsFunc(env, func(entry string) bool { return strings.IndexByte(entry, 0) >= 0 }):
		return wire.ErrInvalid.Errorf("the environment holds a NUL")
	}
	base, patch := v.bases.split(user, env, v.FeatureLevel() >= version.Second)
	d.Job.Env, d.Job.EnvPatch = base.hash, patch
	if v.blobs.find(base.hash) == nil {
		d.Blobs = append(d.Blobs, base.data)
	}
	return nil
}

// addBlob returns the hash of data, and adds it to d unless the state has it.
func (v *View) addBlob(d *description, data []byte) Hash {
	h := Hash(sha256.Sum256(data))
	if v.blobs.find(h) == nil {
		d.Blobs = append(d.Blobs, string(data))
	}
	return h
}

// extraOf returns nil for a job that needs no extra.
func extraOf(spec *Spec) (*extra, error) {
	sub := &spec.Submission
	if len(sub.Array) == 0 && sub.Dependency == "" && !sub.Held && len(spec.AvoidHosts) == 0 {
		return nil, nil
	}
	x := &extra{Held: sub.Held, AvoidHosts: spec.AvoidHosts}
	if len(sub.Array) > 0 {
		indices, err := sched.ExpandRanges(sub.Array)
		if err != nil {
			return nil, wire.ErrInvalid.Errorf("%v", err)
		}
		x.Array = sched.RangesOf(indices)
		if len(sub.Array) == 1 { // jobs split their work by the end and step that they asked for
			x.Array = []sched.Range{sub.Array[0]}
		}
	}
	return x, nil
}
