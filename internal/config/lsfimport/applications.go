package lsfimport

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
)

func (im *importer) applications() {
	for i, r := range im.section("lsb.applications/application") {
		im.doc.Applications = append(im.doc.Applications, im.application(r, fmt.Sprintf("applications/%d", i)))
	}
	s := im.parameter("DEFAULT_APPLICATION")
	if i := slices.IndexFunc(im.doc.Applications, func(a config.ApplicationEntry) bool { return a.Name == s.value }); i >= 0 {
		im.doc.Applications[i].Default = true
	} else if s.value != "" {
		im.leaveOut(s, "lsb.applications has no such profile")
	}
}

func (im *importer) application(r *record, path string) config.ApplicationEntry {
	take := func(key string, lsfKeys ...string) *setting { return im.from(r.take(lsfKeys...), "%s/%s", path, key) }
	im.from(r.take("NAME"), "%s", path)
	requirement := take("resreq", "RES_REQ")
	im.defineRequired(requirement)
	return config.ApplicationEntry{
		Name:        take("name", "NAME").value,
		Description: strings.Join(strings.Fields(r.take("DESCRIPTION").value), " "),
		ResReq:      requirement.value,
		MaxJobSlots: im.widestJob(take("max_job_slots", "PROCLIMIT", "TASKLIMIT")),
		JobStarter:  im.jobStarter(r.take("JOB_STARTER")),

		DefaultRunLimit:    profileLimit(im, take("default_run_limit", "RUNLIMIT"), parseMinutes),
		DefaultCPULimit:    profileLimit(im, take("default_cpu_limit", "CPULIMIT"), parseMinutes),
		DefaultMemoryLimit: profileLimit(im, take("default_memory_limit", "MEMLIMIT"), im.parseMemoryLimit),
	}
}

// profileLimit reads the one value of a profile's limit. In LSF that is a default, which a job's own limit overrides.
func profileLimit[T comparable](im *importer, s *setting, parse func(string) (T, bool)) T {
	if len(s.words()) > 1 {
		im.remark(s, "a profile has one value, so the first is taken")
	}
	return cmp.Or(defaultAndMax(im, s, parse))
}

func (im *importer) jobStarter(s *setting) string {
	if strings.Contains(s.value, "preservestarter") {
		im.remark(s, "a profile's starter replaces the queue's, so write both into one line")
	}
	return s.value
}

var usageRangeForm = regexp.MustCompile(`\[\s*(\w+)\s*=\s*(?:([^\s,\[\]]+)\s*,\s*)?([^\s,\[\]]+)\s*\]`)

// usageRanges reads "[mem=30,100] [swp=50]", in which one value is the most.
func (im *importer) usageRanges(s *setting) map[string]config.RangeEntry {
	ranges := map[string]config.RangeEntry{}
	for _, m := range usageRangeForm.FindAllStringSubmatch(s.value, -1) {
		im.ensureResource(s, m[1], "number")
		ranges[m[1]] = config.RangeEntry{Min: m[2], Max: m[3]}
	}
	if rest := strings.TrimSpace(usageRangeForm.ReplaceAllString(s.value, "")); rest != "" {
		im.remark(s, "left out %.40q: expected [resource=min,max] or [resource=max]", rest)
	}
	return ranges
}
