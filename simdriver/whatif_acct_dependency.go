package simdriver

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver/workload"
)

// traceDependency is a job's dependency in the core's ids. text is empty if the file does not explain it.
type traceDependency struct {
	text string
	// newSets are those that no earlier job has named.
	newSets []sched.JobSet
}

// maxListedJobs is the most jobs that a word is spelled out as.
const maxListedJobs = 16

// earlierJobs finds the core's ids of a trace's jobs by the words that a dependency may use for them.
type earlierJobs struct {
	// byWord has the set that a word last stood for, if any, and the jobs that have come since. It has no ID yet.
	byWord  map[jobWord]sched.JobSet
	lastSet int64
}

// jobWord is one user's job name or, without a user, "#12" or "#12[3]".
type jobWord struct{ user, word string }

// dependencyWords matches, in this order, a quoted name, a number that is compared with, a job id and a bare word.
var dependencyWords = regexp.MustCompile(`"[^"]*"|'[^']*'|,[\s<>=!]*\d+|\d+(\[\d+\])?|[\w.*-]+`)

func (e *earlierJobs) add(job *workload.Job, id int64) {
	name, _, _ := strings.Cut(job.Detail.Name, "[")
	words := []jobWord{{job.User, name}, {"", "#" + strconv.FormatInt(job.ID, 10)}}
	if job.Index != 0 {
		words = append(words, jobWord{"", "#" + sched.JobRef{ID: job.ID, Index: job.Index}.String()})
	}
	for _, word := range words {
		set := e.byWord[word]
		set.Jobs = append(set.Jobs, id)
		e.byWord[word] = set
	}
}

// translate turns each of the trace's ids into a name, so that the core's own parser asks what it stands for.
// It adds the jobs that are named to recalled.
func (e *earlierJobs) translate(job *workload.Job, recalled map[int64]bool) (d traceDependency) {
	named := dependencyWords.ReplaceAllStringFunc(job.Detail.Dependency, func(word string) string {
		if '0' <= word[0] && word[0] <= '9' {
			return `"#` + word + `"`
		}
		return word
	})
	d.text, _, _ = sched.RewriteDependency(named, func(name string, _ int64) (sched.JobSet, error) {
		word := jobWord{job.User, name}
		if strings.HasPrefix(name, "#") {
			word.user = ""
		}
		set, known := e.byWord[word]
		for _, id := range set.Jobs {
			recalled[id] = true
		}
		switch {
		case !known:
			return set, errors.New("no such job in the file")
		case len(set.Jobs) == 0:
			set.ID = set.Sets[0]
		case len(set.Jobs) > maxListedJobs || len(set.Sets) > 0:
			e.lastSet++
			set.ID = e.lastSet
			d.newSets, e.byWord[word] = append(d.newSets, set), sched.JobSet{Sets: []int64{set.ID}}
		}
		return set, nil
	})
	return d
}
