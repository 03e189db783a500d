package lsfimport

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/sched"
)

const longestHistory = 365 * 24 * time.Hour

// fairShare converts the site's factors, the groups' shares, and what ties queues together. The queues must be there.
func (im *importer) fairShare() {
	im.doc.ShareFactors = im.factors(im.parameter, "share_factors")
	im.doc.MaxUserPriority, _ = im.integer(im.from(im.parameter("MAX_USER_PRIORITY"), "max_user_priority"))
	im.doc.GroupShares = map[string]map[string]int{}
	for _, r := range im.section("lsb.users/usergroup") {
		name := r.take("GROUP_NAME").value
		if shares := im.shares(im.from(r.take("USER_SHARES"), "group_shares/%s", name)); len(shares) > 0 {
			im.doc.GroupShares[name] = shares
		}
	}
	governed := map[string]bool{}
	for i, r := range im.section("lsb.queues/queue") {
		if q := &im.doc.Queues[i]; len(q.Fairshare) > 0 {
			q.ShareFactors = im.factors(r.take, fmt.Sprintf("queues/%d/share_factors", i))
			im.shareQueues(i, r, governed)
		}
	}
	im.hostPartitions(governed)
}

// shares reads "[holder, shares] ...".
func (im *importer) shares(s *setting) map[string]int {
	shares := map[string]int{}
	for _, m := range pairForm.FindAllStringSubmatch(s.value, -1) {
		shares[im.mention(s, m[1])], _ = strconv.Atoi(m[2]) // the final check reports a 0
	}
	if len(shares) == 0 && s.value != "" {
		im.leaveOut(s, "expected a list such as [user, shares] [user, shares]")
	}
	return shares
}

// topShares reads the shares of a queue or a partition.
func (im *importer) topShares(s *setting) map[string]int {
	shares := im.shares(s)
	if len(shares) > 0 && shares["default"]+shares["others"] == 0 {
		im.remark(s, "a user whom no entry covers gets one share; to refuse such jobs as LSF does, give the queue a list of users")
	}
	return shares
}

func (im *importer) factors(take func(...string) *setting, path string) config.FactorsEntry {
	factor := func(key, lsfKey string) string { return im.from(take(lsfKey), "%s/%s", path, key).value }
	return config.FactorsEntry{
		CPUTime: factor("cpu_time", "CPU_TIME_FACTOR"), RunTime: factor("run_time", "RUN_TIME_FACTOR"), RunJob: factor("run_job", "RUN_JOB_FACTOR"),
		History: im.history(take("HIST_HOURS")),
	}
}

func (im *importer) history(s *setting) config.Duration {
	hours, err := strconv.ParseFloat(s.value, 64)
	switch {
	case s.value == "":
		return 0
	case err != nil || hours < 0 || math.IsNaN(hours):
		im.leaveOut(s, "expected a number of hours")
		return 0
	case hours == 0 || hours > longestHistory.Hours():
		im.remark(s, "past use now falls to a tenth in a year, which is the slowest decay")
		return config.Duration(longestHistory)
	}
	return config.Duration(max(time.Minute, time.Duration(hours*float64(time.Hour)).Round(time.Minute)))
}

// shareQueues converts FAIRSHARE_QUEUES. As in LSF, the shares of a queue that it names give way.
func (im *importer) shareQueues(own int, r *record, governed map[string]bool) {
	q := &im.doc.Queues[own]
	s := im.from(r.take("FAIRSHARE_QUEUES"), "queues/%d/fairshare_queues", own)
	governed[q.Name] = true
	for _, name := range s.words() {
		i := slices.IndexFunc(im.doc.Queues, func(other config.QueueEntry) bool { return other.Name == name })
		switch {
		case i == own:
			continue
		case i < 0:
			im.remark(s, "left out %s: lsb.queues has no such queue", name)
			continue
		case len(im.doc.Queues[i].FairshareQueues) > 0 || governed[name] && len(im.doc.Queues[i].Fairshare) == 0:
			im.remark(s, "left out %s: it is in another set of queues already", name)
			continue
		case len(im.doc.Queues[i].Fairshare) > 0:
			im.remark(s, "left out the FAIRSHARE of queue %s itself", name)
			im.doc.Queues[i].Fairshare, im.doc.Queues[i].ShareFactors = nil, config.FactorsEntry{}
		}
		q.FairshareQueues, governed[name] = append(q.FairshareQueues, name), true
	}
	if order := r.take("DISPATCH_ORDER"); len(q.FairshareQueues) > 0 && !strings.EqualFold(order.value, "QUEUE") {
		im.from(&setting{name: "the order by shares of " + s.name, value: s.value, file: s.file, line: s.line}, "queues/%d/dispatch_order", own)
		q.DispatchOrder = "shares"
	}
}

// partition is a HostPartition. XCE's fair share goes by queue, so it becomes one tree over the queues that use its hosts.
type partition struct {
	*record
	hosts []string
	// owner is the first of those queues, which gets the shares.
	owner *config.QueueEntry
}

func (im *importer) hostPartitions(governed map[string]bool) {
	var partitions []*partition
	for _, r := range im.section("lsb.hosts/hostpartition") {
		partitions = append(partitions, &partition{record: r, hosts: im.hostList(r.take("HOSTS"))})
	}
	if len(partitions) == 0 {
		return
	}
	for i := range im.doc.Queues {
		q := &im.doc.Queues[i]
		p := im.partitionOf(q, partitions)
		switch {
		case p == nil:
		case governed[q.Name]:
			im.remark(p.take("HPART_NAME"), "queue %s keeps its own fair share", q.Name)
		case p.owner != nil:
			p.owner.FairshareQueues = append(p.owner.FairshareQueues, q.Name)
		default:
			p.owner = q
			q.Fairshare = im.topShares(im.from(p.take("USER_SHARES"), "queues/%d/fairshare", i))
			q.ShareFactors = im.factors(p.take, fmt.Sprintf("queues/%d/share_factors", i))
		}
	}
	for _, p := range partitions {
		if name := p.take("HPART_NAME"); p.owner == nil {
			im.leaveOut(name, "fair share goes by queue, and no queue is left for this partition")
			p.take("USER_SHARES")
		}
	}
}

// partitionOf returns the partition that has all of a queue's hosts, or else the first that has some, or nil.
func (im *importer) partitionOf(q *config.QueueEntry, partitions []*partition) (some *partition) {
	var groups sched.Config
	for name, members := range im.doc.HostGroups {
		groups.HostGroups = append(groups.HostGroups, sched.Group{Name: name, Members: members})
	}
	rows := hostRows{importer: &importer{doc: im.doc}} // its remarks have been made
	hosts := rows.members(&setting{}, q.Hosts, map[string]bool{})
	for _, p := range partitions {
		name := p.take("HPART_NAME").value
		if slices.Contains(q.Hosts, name) && im.doc.HostGroups[name] == nil {
			im.doc.HostGroups[name] = p.hosts
			return p
		}
		has := func(host string) bool { return host != "default" && groups.HostsMatch(p.hosts, host) }
		lacks := func(host string) bool { return !has(host) }
		switch {
		case listOrAll(p.hosts) == nil, len(hosts) > 0 && !slices.ContainsFunc(hosts, lacks):
			return p
		case some == nil && (len(hosts) == 0 || slices.Contains(hosts, "default") || slices.ContainsFunc(hosts, has)):
			some = p
		}
	}
	if some != nil {
		im.remark(some.take("HPART_NAME"), "fair share goes by queue, so these shares hold for queue %s on all of its hosts", q.Name)
	}
	return some
}
