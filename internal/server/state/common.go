package state

import "cmp"

// common is the part of a job that a run of submissions tends to share. It never changes.
type common struct {
	template, script, env *Blob
	envPatch              envPatch
	particulars           particulars
}

// environment returns the variables, or nil if they have been freed.
func (c *common) environment() []string {
	if c.env == nil {
		return nil
	}
	return splitAtNUL(c.envPatch.apply(c.env.text()))
}

// particulars are the texts that differ between the jobs of some runs, and would give each a template of its own.
// Below version.Second they are in the template all the same.
type particulars struct {
	Dir, SubmitDir, Stdin, Description string
	// SubmittedInDir stands for a SubmitDir that equals Dir.
	SubmittedInDir bool
}

// takeParticulars moves them out of spec.
func takeParticulars(spec *Spec) particulars {
	sub := &spec.Submission
	p := particulars{Dir: sub.Dir, SubmitDir: sub.SubmitDir, Stdin: sub.Stdin, Description: sub.Description}
	if p.Dir != "" && p.SubmitDir == p.Dir {
		p.SubmitDir, p.SubmittedInDir = "", true
	}
	sub.Dir, sub.SubmitDir, sub.Stdin, sub.Description = "", "", "", ""
	return p
}

// restore is the inverse of takeParticulars.
func (p *particulars) restore(spec *Spec) {
	sub := &spec.Submission
	sub.Dir, sub.SubmitDir = cmp.Or(p.Dir, sub.Dir), cmp.Or(p.SubmitDir, sub.SubmitDir)
	sub.Stdin, sub.Description = cmp.Or(p.Stdin, sub.Stdin), cmp.Or(p.Description, sub.Description)
	if p.SubmittedInDir {
		sub.SubmitDir = p.Dir
	}
}

// These bound what a commonCache keeps alive for jobs that have ended.
const (
	maxCachedCommons     = 2048
	maxCachedCommonBytes = 16 << 20
)

// A commonCache lets recent jobs that have equal commons point to one.
type commonCache struct {
	recent map[common]*common
	bytes  int
}

func (t *commonCache) share(c common) *common {
	if known := t.recent[c]; known != nil {
		return known
	}
	size := len(c.template.data) + len(c.script.text()) + len(c.env.text()) + len(c.envPatch)
	if t.recent == nil {
		t.recent = map[common]*common{}
	}
	if len(t.recent) == maxCachedCommons || t.bytes+size > maxCachedCommonBytes {
		clear(t.recent)
		t.bytes = 0
	}
	t.bytes += size
	shared := new(c)
	t.recent[c] = shared
	return shared
}
