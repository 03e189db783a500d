package lsfimport

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
)

// maxExpandedNames bounds the host names that ranges such as node[1-100] may stand for.
const maxExpandedNames = 100_000

// from notes that the value at a path of the document was made from s, and returns s.
func (im *importer) from(s *setting, path string, args ...any) *setting {
	if s.file != "" {
		im.origins[fmt.Sprintf(path, args...)] = s
	}
	return s
}

// integer reports false for a setting that is absent, or that it leaves out.
func (im *importer) integer(s *setting) (int, bool) {
	n, err := strconv.Atoi(s.value)
	if err != nil && s.value != "" {
		im.leaveOut(s, "expected a whole number")
	}
	return n, err == nil
}

func (im *importer) seconds(s *setting) config.Duration {
	n, _ := im.integer(s)
	return config.Duration(time.Duration(n) * time.Second)
}

func (im *importer) cluster() {
	if clusters := im.section("lsf.shared/cluster"); len(clusters) > 0 {
		own := slices.IndexFunc(clusters, func(r *record) bool {
			return slices.ContainsFunc(r.settings, func(s *setting) bool { return "lsf.cluster."+s.value == im.clusterFile })
		})
		im.doc.Cluster = im.from(clusters[max(own, 0)].take("CLUSTERNAME"), "cluster").value
	}
	for _, r := range im.section("lsf.cluster/clusteradmins") {
		im.doc.Admins = append(im.doc.Admins, im.users(im.from(r.take("ADMINISTRATORS"), "admins"))...)
	}
	unit := strings.ToUpper(im.from(im.parameter("LSF_UNIT_FOR_LIMITS"), "memory_unit").value)
	if len(unit) == 1 {
		unit += "B"
	}
	if im.doc.MemoryUnit = unit; unit == "" && len(im.section("lsf.conf")) > 0 {
		im.notef("", 0, "LSF_UNIT_FOR_LIMITS is not set: LSF then reads bsub -M in KB, and XCE reads it in MB")
	}
	im.doc.ReservePerSlot = im.parameter("RESOURCE_RESERVE_PER_TASK", "RESOURCE_RESERVE_PER_SLOT").yes()
	im.doc.KillGrace = im.seconds(im.from(im.parameter("JOB_TERMINATE_INTERVAL"), "kill_grace"))
	im.doc.CleanPeriod = im.seconds(im.from(im.parameter("CLEAN_PERIOD"), "clean_period"))
}

func (im *importer) groups() {
	im.doc.HostGroups = im.groupTable("lsb.hosts/hostgroup", "host_groups", im.hostList)
	im.doc.UserGroups = im.groupTable("lsb.users/usergroup", "user_groups", im.users)
}

func (im *importer) groupTable(section, key string, list func(*setting) []string) map[string][]string {
	groups := map[string][]string{}
	for _, r := range im.section(section) {
		name, members := r.take("GROUP_NAME"), r.take("GROUP_MEMBER")
		im.from(name, "%s/%s", key, name.value)
		if members.value == "!" {
			im.leaveOut(name, "its members come from egroup, so list them by hand")
		} else {
			groups[name.value] = list(members)
		}
	}
	return groups
}

var hostRange = regexp.MustCompile(`^([^\[]*)\[([\d,:-]+)\]([^\[]*)$`)

// hostList reads a list of hosts, expands its ranges and drops its preferences.
func (im *importer) hostList(s *setting) []string {
	var hosts []string
	for _, word := range s.words() {
		name, _, preferred := strings.Cut(strings.TrimSuffix(word, "!"), "+")
		if preferred {
			im.remark(s, "left out the preferences: a queue ranks hosts by order[]")
		}
		if name == "others" {
			name = "all"
		}
		hosts = append(hosts, im.expand(s, name)...)
	}
	return hosts
}

func (im *importer) expand(s *setting, word string) []string {
	m := hostRange.FindStringSubmatch(word)
	if m == nil {
		return []string{word}
	}
	var names []string
	for part := range strings.SplitSeq(strings.ReplaceAll(m[2], ":", "-"), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.ParseUint(from, 10, 30)
		last, err := strconv.ParseUint(to, 10, 30)
		if err != nil || last < first || im.expanded+int(last-first) >= maxExpandedNames {
			im.remark(s, "cannot expand %s: ranges must rise, and make at most %d names", word, maxExpandedNames)
			return []string{word}
		}
		for n := first; n <= last; n++ {
			names = append(names, fmt.Sprintf("%s%0*d%s", m[1], min(len(from), 10), n, m[3]))
			im.expanded++
		}
	}
	return names
}

// listOrAll returns nil for a list that means everything, which keeps the file short.
func listOrAll(list []string) []string {
	if slices.Contains(list, "all") && !slices.ContainsFunc(list, func(word string) bool { return strings.HasPrefix(word, "~") }) {
		return nil
	}
	return list
}
