package lsfimport

import (
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
)

func (im *importer) addLimit(origin *setting, limit config.LimitEntry) {
	im.from(origin, "limits/%d", len(im.doc.Limits))
	im.doc.Limits = append(im.doc.Limits, limit)
}

// slotLimit adds limit with the number of slots that s gives, if it gives one.
func (im *importer) slotLimit(s *setting, limit config.LimitEntry) {
	if limit.Slots = im.optionalInteger(s); limit.Slots != nil {
		im.addLimit(s, limit)
	}
}

// userLimits converts the User table, in which a user's own row replaces "default" and "group@".
func (im *importer) userLimits() {
	records := im.section("lsb.users/user")
	names := make([]string, len(records))
	for i, r := range records {
		s := r.take("USER_NAME")
		names[i] = im.mention(s, s.value)
	}
	unix := im.identify()
	var exclusions, groups []string
	for i, name := range names {
		_, isUnixGroup := unix.Groups[name]
		if group, eachMember := strings.CutSuffix(name, "@"); eachMember {
			groups = append(groups, "~"+group)
		} else if name != "default" && !isUnixGroup && im.doc.UserGroups[name] == nil {
			exclusions = append(exclusions, "~"+name)
			if !unix.Users[name] && slices.Contains(names, "default") {
				im.remark(records[i].take("USER_NAME"), "if this is a Unix group, remove ~%s from the limits, or its members escape the default", name)
			}
		}
	}
	for i, r := range records {
		name, eachMember := strings.CutSuffix(names[i], "@")
		limit := config.LimitEntry{Users: []string{name}, PerUser: eachMember}
		if name == "default" {
			limit = config.LimitEntry{Users: listOrAll(slices.Concat([]string{"all"}, exclusions, groups)), PerUser: true}
			im.doc.MaxPendingPerUser, _ = im.integer(im.from(r.take("MAX_PEND_JOBS"), "max_pending_per_user"))
		} else if eachMember {
			limit.Users = append(limit.Users, exclusions...)
		}
		im.slotLimit(r.take("MAX_JOBS"), limit)
	}
}

func (im *importer) resourceLimits() {
	for _, r := range im.section("lsb.resources/limit") {
		if len(r.settings) == 0 {
			continue
		}
		if scope := r.take("APPS", "PER_APP", "LIC_PROJECTS", "PER_LIC_PROJECT"); scope.value != "" {
			// Without this filter, the limit would hold back jobs that it was not meant for.
			for _, s := range r.settings {
				s.used = true
			}
			im.remark(scope, "left out the whole limit: XCE cannot select jobs in this way")
			continue
		}
		im.addLimit(r.settings[0], im.resourceLimit(r))
	}
}

func (im *importer) resourceLimit(r *record) config.LimitEntry {
	scope := func(across, each string, list func(*setting) []string) ([]string, bool) {
		if s := r.take(each); s.value != "" {
			return listOrAll(list(s)), true
		}
		return listOrAll(list(r.take(across))), false
	}
	limit := config.LimitEntry{
		Name:  r.take("NAME").value,
		Slots: im.optionalInteger(r.take("SLOTS")), Jobs: im.optionalInteger(r.take("JOBS")),
		Resources: map[string]string{},
	}
	limit.Users, limit.PerUser = scope("USERS", "PER_USER", im.users)
	limit.Hosts, limit.PerHost = scope("HOSTS", "PER_HOST", im.hostList)
	limit.Queues, limit.PerQueue = scope("QUEUES", "PER_QUEUE", (*setting).words)
	limit.Projects, limit.PerProject = scope("PROJECTS", "PER_PROJECT", (*setting).words)
	for _, name := range []string{"mem", "swp", "tmp"} {
		if s := r.take(strings.ToUpper(name)); strings.HasSuffix(s.value, "%") {
			im.leaveOut(s, "a limit is an amount, not a share")
		} else if s.value != "" {
			limit.Resources[name] = s.value
		}
	}
	shared := r.take("RESOURCE")
	pairs := pairForm.FindAllStringSubmatch(shared.value, -1)
	shared.used = len(pairs) > 0
	for _, m := range pairs {
		im.ensureResource(shared, m[1], "number")
		limit.Resources[m[1]] = m[2]
	}
	return limit
}
