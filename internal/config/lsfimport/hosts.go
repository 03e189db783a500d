package lsfimport

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/workermgr"
)

// hostRows builds XCE's one table from LSF's two: lsb.hosts has slots, and lsf.cluster has resources.
// Since one whole row applies to a host, a host that needs a row of its own copies the one that it would have had.
type hostRows struct {
	*importer
	// batch matches hosts to the rows of lsb.hosts, and index finds a row of the document by its match.
	batch workermgr.Config
	index map[string]int
	// models maps each model to its CPU factor.
	models map[string]string
	types  map[string]bool
}

func (im *importer) hosts() {
	h := hostRows{importer: im, index: map[string]int{}, models: map[string]string{}, types: map[string]bool{}}
	for _, r := range im.section("lsf.shared/hosttype") {
		h.types[r.take("TYPENAME").value] = true
	}
	for _, r := range im.section("lsf.shared/hostmodel") {
		h.models[r.take("MODELNAME").value] = r.take("CPUFACTOR").value
	}
	h.batchRows()
	for _, r := range im.section("lsf.cluster/host") {
		h.clusterRow(r)
	}
	im.resourceMap(h.assign)
	h.localResources()
	if len(im.doc.Hosts) == 1 && im.doc.Hosts[0].Match == "default" && isBare(im.doc.Hosts[0]) {
		im.doc.Hosts = nil
	}
}

func isBare(row config.HostEntry) bool {
	return row.Slots == nil && row.Type+row.Model+row.DispatchWindow == "" && len(row.Resources)+len(row.Thresholds) == 0
}

func (h *hostRows) add(origin *setting, row config.HostEntry) *config.HostEntry {
	row.Resources = maps.Collect(maps.All(row.Resources))
	h.index[row.Match] = len(h.doc.Hosts)
	h.from(origin, "hosts/%d", len(h.doc.Hosts))
	h.doc.Hosts = append(h.doc.Hosts, row)
	return &h.doc.Hosts[len(h.doc.Hosts)-1]
}

func (h *hostRows) batchRows() {
	records := h.section("lsb.hosts/host")
	var named []string
	for _, r := range records {
		name := r.take("HOST_NAME")
		row := config.HostEntry{
			Slots: h.slots(r.take("MXJ")), DispatchWindow: r.take("DISPATCH_WINDOW").value,
			Thresholds: h.thresholds(r, fmt.Sprintf("hosts/%d", len(h.doc.Hosts))),
		}
		for _, match := range h.matches(name) {
			if _, repeated := h.index[match]; repeated {
				h.remark(name, "left out this row for %s, which has an earlier one", match)
				continue
			}
			row.Match = match
			h.add(name, row)
			if strings.ContainsAny(match, "=*") || match == "default" {
				h.batch.Hosts = append(h.batch.Hosts, workermgr.HostConfig{Match: match})
			}
			if match != "default" && !strings.Contains(match, "=") {
				named = append(named, "~"+match)
			}
		}
	}
	for _, r := range records {
		h.perUserLimit(r.take("HOST_NAME"), r.take("JL/U"), named)
	}
	if len(records) == 0 {
		h.add(&setting{}, config.HostEntry{Match: "default"})
		h.batch.Hosts = []workermgr.HostConfig{{Match: "default"}}
	}
}

func (h *hostRows) slots(mxj *setting) *int {
	if mxj.file != "" && mxj.value == "" {
		h.notef(mxj.file, mxj.line, "MXJ sets no limit; XCE gives the host a slot per CPU")
	}
	if mxj.value == "!" {
		return nil
	}
	return h.optionalInteger(mxj)
}

func (im *importer) optionalInteger(s *setting) *int {
	if n, ok := im.integer(s); ok {
		return &n
	}
	return nil
}

// matches returns XCE's form of a HOST_NAME, which may be a model, a type, a group or a range.
func (h *hostRows) matches(name *setting) []string {
	if _, isModel := h.models[name.value]; isModel {
		return []string{"model=" + name.value}
	}
	if h.types[name.value] {
		return []string{"type=" + name.value}
	}
	return h.members(name, h.hostList(name), map[string]bool{})
}

func (h *hostRows) members(s *setting, list []string, seen map[string]bool) (hosts []string) {
	for _, word := range list {
		switch group, isGroup := h.doc.HostGroups[word]; {
		case seen[word]:
		case isGroup:
			seen[word] = true
			hosts = append(hosts, h.members(s, group, seen)...)
		case strings.HasPrefix(word, "~"):
			h.remark(s, "left out the exclusion %s", word)
		case word == "all":
			hosts = append(hosts, "default")
		default:
			hosts = append(hosts, word)
		}
	}
	return hosts
}

// perUserLimit converts JL/U. That of the default row spares the hosts that have rows of their own.
func (h *hostRows) perUserLimit(name, most *setting, exclusions []string) {
	if most.value == "" {
		return
	}
	limit := config.LimitEntry{PerUser: true, PerHost: true, Hosts: h.hostList(name)}
	if _, isModel := h.models[name.value]; isModel || h.types[name.value] {
		h.leaveOut(most, "a limit cannot name a model or a type")
		return
	}
	if name.value == "default" {
		limit.Hosts = listOrAll(append([]string{"all"}, exclusions...))
	}
	h.slotLimit(most, limit)
}

// row returns the row of one host, which it makes if need be.
func (h *hostRows) row(origin *setting, host string, attributes workermgr.Attributes) *config.HostEntry {
	if i, ok := h.index[host]; ok {
		return &h.doc.Hosts[i]
	}
	var row config.HostEntry
	if applies, ok := h.batch.Match(host, attributes); ok && len(h.batch.Hosts) > 0 {
		row = h.doc.Hosts[h.index[applies.Match]]
	} else {
		row.Slots = new(0) // LSF runs no jobs on a host that lsb.hosts leaves out
	}
	row.Match = host
	return h.add(origin, row)
}

func (h *hostRows) clusterRow(r *record) {
	name, server, resources := r.take("HOSTNAME"), r.take("SERVER"), r.take("RESOURCES")
	attributes := workermgr.Attributes{
		Model: strings.TrimPrefix(r.take("MODEL").value, "!"),
		Type:  strings.TrimPrefix(r.take("TYPE").value, "!"),
	}
	for _, host := range h.hostList(name) {
		row := h.row(name, host, attributes)
		row.Model, row.Type = attributes.Model, attributes.Type
		if factor := h.models[row.Model]; factor != "" {
			row.Resources["cpuf"] = factor
		}
		if server.value == "0" {
			row.Slots = new(0)
		}
		for _, word := range resources.words() {
			h.setResource(resources, row, word)
		}
	}
}

// setResource applies "name" or "name=value" to a row.
func (h *hostRows) setResource(s *setting, row *config.HostEntry, word string) {
	word, exclusive := strings.CutPrefix(word, "!")
	if exclusive {
		h.remark(s, "%s does not keep other jobs off the host", word)
	}
	name, value, hasValue := strings.Cut(word, "=")
	kind := "bool"
	if hasValue {
		kind = kindOf(value)
	}
	h.ensureResource(s, name, kind)
	row.Resources[name] = cmp.Or(value, "true")
}

func (h *hostRows) assign(host, resource, value string) {
	if !slices.Contains([]string{"default", "all", "others"}, host) {
		h.row(&setting{}, host, workermgr.Attributes{}).Resources[resource] = value
		return
	}
	for _, row := range h.doc.Hosts {
		row.Resources[resource] = cmp.Or(row.Resources[resource], value)
	}
}

var localResourceForm = regexp.MustCompile(`\[\s*(\w+)\s+([^\[\]]*?)\s*\]`)

// localResources gives the default row what LSF gives the hosts that join dynamically.
func (h *hostRows) localResources() {
	i, ok := h.index["default"]
	if !ok {
		return
	}
	s := h.parameter("LSF_LOCAL_RESOURCES")
	for _, m := range localResourceForm.FindAllStringSubmatch(s.value, -1) {
		row := &h.doc.Hosts[i]
		switch value, name, _ := strings.Cut(m[2], "*"); m[1] {
		case "resource":
			h.setResource(s, row, m[2])
		case "resourcemap":
			h.setResource(s, row, name+"="+value)
		case "type":
			row.Type = m[2]
		case "model":
			row.Model = m[2]
		default:
			h.remark(s, "left out %s", m[0])
		}
	}
}
