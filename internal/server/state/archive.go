package state

import (
	"bytes"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// An Archive keeps what has ended. What is added can be read at once, and adding it again does no harm.
type Archive interface {
	AddElement(*Element)
	AddJob(*EndedJob)
	// AddUse does not keep its argument.
	AddUse(*Use)
	AddCause(Cause)
	AddAuditEntry(wire.AuditEntry)
	// AddJobSet keeps a set for as long as a job that ended at the given time.
	AddJobSet(set sched.JobSet, at int64)
	// AddClockReset notes that the jobs after an id may have been submitted at an earlier time than it was.
	AddClockReset(lastID int64)

	// Job and Element return nil for one that the archive lacks.
	Job(id int64) (*EndedJob, error)
	Element(sched.JobRef) (*Element, error)
	// Elements is Element for each of some indices of a job, and costs much less for rising ones.
	Elements(id int64, indices []int) ([]*Element, error)
	// JobSet returns the zero value for one that the archive lacks.
	JobSet(id int64) (sched.JobSet, error)
	// NextIDs returns, in order, the first ids from first on of jobs that may match q. It is empty at the end.
	// q.After is zero only as a listing begins.
	NextIDs(first int64, q Query) ([]int64, error)
	// Indices yields those of an array's ended elements from first to last that may match q, if NextIDs has found that out.
	Indices(id int64, first, last int, q Query) (indices iter.Seq[int], isKnown bool)
	// ClockResets lists those ids in order.
	ClockResets() ([]int64, error)
	// Named lists a user's jobs that ended since a time and whose names pass NameMatches.
	Named(user, name string, isPrefix bool, since time.Time) ([]int64, error)
	// Causes lists, in order, those of a cohort that held at some time from since up to until.
	Causes(cohort Cohort, since, until int64) ([]Cause, error)
}

// NameMatches reports whether a job has the wanted name or, with isPrefix, one that starts so.
func NameMatches(name, wanted string, isPrefix bool) bool {
	return name != "" && (name == wanted || isPrefix && strings.HasPrefix(name, wanted))
}

// An EndedJob is a job whose elements have all ended.
type EndedJob struct {
	// Ended is in Unix nanoseconds.
	Ended   int64
	job     *job
	outcome outcome
	// pruned means that its script or its environment has been freed. Only sealed then says that it had one.
	pruned bool
	sealed []byte
}

// ID returns the job's id.
func (j *EndedJob) ID() int64 { return j.job.id }

// User returns the submitter's name.
func (j *EndedJob) User() string { return j.job.user() }

// Name returns the job's name.
func (j *EndedJob) Name() string { return j.job.name }

// Blobs returns what must be stored beside the job. Some may be nil.
func (j *EndedJob) Blobs() [3]*Blob { return j.job.blobs() }

// EnvPatch returns what must be stored beside the job and its blobs, unless it is empty.
func (j *EndedJob) EnvPatch() string { return string(j.job.envPatch) }

// archivedJob is an EndedJob as it is written down.
type archivedJob struct {
	Job     jobRecord
	Outcome outcome
	Ended   int64
	// Patched means that Job has an EnvPatch, which is kept apart so that it can be freed. It needs version.Second.
	Patched bool
}

// Seal encodes the job, without its blobs and its EnvPatch.
func (j *EndedJob) Seal() ([]byte, error) {
	if j.pruned {
		return j.sealed, nil
	}
	record := archivedJob{Job: j.job.record(), Outcome: j.outcome, Ended: j.Ended, Patched: j.job.envPatch != ""}
	record.Job.EnvPatch = ""
	return archivedJobCodec.AppendFrame(nil, &record)
}

// UnsealJob is the inverse of Seal. findBlob returns nil, and findPatch "", for one that is gone.
func UnsealJob(sealed []byte, findBlob func(Hash) *Blob, findPatch func(ended, id int64) string) (*EndedJob, error) {
	record, err := archivedJobCodec.ReadFrame(bytes.NewReader(sealed), len(sealed))
	if err != nil {
		return nil, err
	}
	if record.Patched {
		record.Job.EnvPatch = envPatch(findPatch(record.Ended, record.Job.ID))
	}
	c, complete := record.Job.link(findBlob)
	if c.template == nil {
		return nil, errors.New("its description is damaged")
	}
	if record.Patched && c.envPatch == "" {
		c.env, complete = nil, false // the base alone is another job's environment
	}
	j := &EndedJob{Ended: record.Ended, job: record.Job.job(&c), outcome: record.Outcome, pruned: !complete}
	if j.pruned {
		j.sealed = bytes.Clone(sealed)
	}
	return j, nil
}

// Seal encodes the record, with a checksum.
func (el *Element) Seal() ([]byte, error) { return elementCodec.AppendFrame(nil, el) }

// UnsealElement is the inverse of Seal.
func UnsealElement(sealed []byte) (*Element, error) {
	el, err := elementCodec.ReadFrame(bytes.NewReader(sealed), len(sealed))
	return &el, err
}

// endOf returns the record of an element that is known to have ended. whole is nil while the job is live.
func (v *View) endOf(j *job, whole *EndedJob, index int) (*Element, error) {
	el, err := v.archive.Element(j.ref(index))
	if el != nil || err != nil {
		return el, err
	}
	return v.unrecordedEnd(j, whole, index), nil
}

// endsOf is endOf for several elements.
func (v *View) endsOf(j *job, whole *EndedJob, indices []int) ([]*Element, error) {
	ends, err := v.archive.Elements(j.id, indices)
	if err != nil {
		return nil, err
	}
	for i, el := range ends {
		if el == nil {
			ends[i] = v.unrecordedEnd(j, whole, indices[i])
		}
	}
	return ends, nil
}

func (v *View) unrecordedEnd(j *job, whole *EndedJob, index int) *Element {
	el := v.outlineOf(j, whole, index)
	if killed := j.extra.Killed; killed != nil && !el.Done && el.ExitCode == killed.ExitCode {
		el = new(*killed)
	}
	el.ID, el.Index, el.Through = j.id, index, index
	return el
}

// outlineOf returns what is known of an element's end without its record, which a damaged archive may have lost.
func (v *View) outlineOf(j *job, whole *EndedJob, index int) *Element {
	el := &Element{Phase: ended, Settings: len(j.extra.Earlier), Message: "the details of its end are no longer kept"}
	if whole == nil {
		if tombstone := v.elementAt(j.ref(index)); tombstone != nil {
			el.Done, el.ExitCode = tombstone.Done, tombstone.ExitCode
		}
		return el
	}
	el.Ended = whole.Ended
	for _, part := range whole.outcome.Parts {
		if !j.isArray() || indexSet(part.Indices).has(index) {
			el.Done, el.ExitCode = part.Done, part.ExitCode
		}
	}
	return el
}
