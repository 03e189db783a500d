package lsfimport

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

var resourceTypes = map[string]string{"": "bool", "boolean": "bool", "numeric": "number", "string": "string"}

func (im *importer) resources() {
	for _, r := range im.section("lsf.shared/resource") {
		name, kind := r.take("RESOURCENAME"), r.take("TYPE").value
		entry := config.ResourceEntry{
			Name: name.value, Type: cmp.Or(resourceTypes[strings.ToLower(kind)], kind),
			Description: r.take("DESCRIPTION").value,
			Interval:    im.seconds(r.take("INTERVAL")),
		}
		increasing, consumable := r.take("INCREASING"), r.take("CONSUMABLE")
		if entry.Type == "number" {
			entry.Increasing = increasing.yes()
			entry.Consumable = consumable.yes() || consumable.value == "" && !entry.Increasing
		}
		if entry.Interval != 0 {
			entry.Command = "elim"
			im.remark(name, "it is dynamic, so set its command to the elim that reports it")
		}
		im.addResource(name, entry)
	}
}

func (im *importer) addResource(origin *setting, entry config.ResourceEntry) {
	im.from(origin, "resources/%d", len(im.doc.Resources))
	if im.resource(entry.Name) == nil {
		im.resourceIndex[entry.Name] = len(im.doc.Resources)
	}
	im.doc.Resources = append(im.doc.Resources, entry)
}

func (im *importer) resource(name string) *config.ResourceEntry {
	i, ok := im.resourceIndex[name]
	if !ok {
		return nil
	}
	return &im.doc.Resources[i]
}

// ensureResource defines a resource that s uses and lsf.shared lacks. The result is nil for a built-in one.
func (im *importer) ensureResource(s *setting, name, kind string) *config.ResourceEntry {
	if _, builtin := resmgr.Builtin(name); !builtin && im.resource(name) == nil {
		im.remark(s, "lsf.shared does not define %s, so it is taken for a %s", name, kind)
		im.addResource(s, config.ResourceEntry{Name: name, Type: kind, Consumable: kind == "number"})
	}
	return im.resource(name)
}

// kindOf guesses a resource's type from one of its values.
func kindOf(value string) string {
	if _, err := resmgr.ParseAmount(value); err == nil {
		return "number"
	}
	return "string"
}

// mention matches a name in a canonical requirement, with the comparison or assignment that follows it.
var mention = regexp.MustCompile(`\b([A-Za-z_]\w*)([=!<>]*)(\d?)`)

// defineRequired makes sure that the resources that a requirement names exist.
func (im *importer) defineRequired(s *setting) {
	r, err := resreq.Parse(s.value)
	if err != nil {
		return // the final check reports it
	}
	for _, u := range r.Reserved() {
		if entry := im.ensureResource(s, u.Resource, "number"); entry != nil && entry.Type == "number" {
			entry.Consumable = true
		}
	}
	for _, m := range mention.FindAllStringSubmatch(r.String(), resreq.MaxResources) {
		if _, err := r.Bind(im.catalog()); !errors.Is(err, resmgr.ErrUnknown) {
			return
		} else if !strings.HasSuffix(err.Error(), strconv.Quote(m[1])) {
			continue
		}
		kind := "number"
		if m[2] == "" {
			kind = "bool"
		} else if m[3] == "" && (m[2] == "==" || m[2] == "!=") {
			kind = "string"
		}
		im.ensureResource(s, m[1], kind)
	}
}

// catalog holds the resources so far, as far as binding a select needs.
func (im *importer) catalog() *resmgr.Catalog {
	var definitions []resmgr.Definition
	for i, r := range im.doc.Resources {
		d := resmgr.Definition{Name: r.Name, Kind: resmgr.KindNumber, Consumable: true}
		if r.Type == "string" {
			d.Kind, d.Consumable = resmgr.KindString, false
		}
		if _, builtin := resmgr.Builtin(r.Name); !builtin && im.resourceIndex[r.Name] == i && resourceName.MatchString(r.Name) {
			definitions = append(definitions, d)
		}
	}
	catalog, _ := resmgr.NewCatalog(definitions...) // each cause of an error is ruled out above
	return catalog
}

var (
	resourceName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// instanceForm matches 5@[h1 h2] and [all]. The list may hold ranges in brackets.
	instanceForm = regexp.MustCompile(`(?:([^\s@()\[\]]+)\s*@\s*)?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]`)
)

// resourceMap makes pools, and hands each amount that belongs to single hosts to assign.
func (im *importer) resourceMap(assign func(host, resource, value string)) {
	for _, r := range im.section("lsf.cluster/resourcemap") {
		name, location := r.take("RESOURCENAME"), r.take("LOCATION")
		instances := instanceForm.FindAllStringSubmatch(location.value, -1)
		if len(instances) == 0 {
			im.leaveOut(name, "expected a location such as (5@[all])")
			continue
		}
		entry := im.ensureResource(name, name.value, kindOf(cmp.Or(instances[0][1], "0")))
		perHost := entry == nil || entry.Type != "number" ||
			slices.ContainsFunc(instances, func(m []string) bool { return strings.TrimSpace(m[2]) == "default" })
		for _, m := range instances {
			amount, hosts := m[1], []string{"others"}
			if list := strings.TrimSpace(m[2]); list != "others" {
				hosts = im.hostList(&setting{name: location.name, value: list, file: location.file, line: location.line})
			}
			if !perHost {
				entry.Pools = append(entry.Pools, config.PoolEntry{Hosts: hosts, Amount: amount})
				entry.Consumable = entry.Consumable || !entry.Increasing
				continue
			}
			for _, host := range hosts {
				if strings.HasPrefix(host, "~") {
					im.remark(location, "left out the exclusion %s", host)
				} else if amount != "" {
					assign(host, name.value, amount)
				}
			}
		}
	}
}

func (im *importer) preemptableResources() {
	s := im.parameter("PREEMPTABLE_RESOURCES")
	for _, name := range s.words() {
		if entry := im.resource(name); entry != nil && entry.Consumable {
			entry.Preemptable = true
		} else {
			im.remark(s, "left out %s: only a site's own consumable resources can be preemptable", name)
		}
	}
}

// thresholds takes the settings of r that are named after a numeric resource and read "sched/stop".
func (im *importer) thresholds(r *record, owner string) map[string]config.ThresholdEntry {
	levels := map[string]config.ThresholdEntry{}
	for _, s := range r.settings {
		name := s.name
		if d, _ := resmgr.Builtin(strings.ToLower(name)); d.Dynamic {
			name = d.Name
		} else if entry := im.resource(name); entry == nil || entry.Type != "number" {
			continue
		}
		if s.used || s.value == "" {
			continue
		}
		s.used = true
		im.from(s, "%s/thresholds/%s", owner, name)
		sched, stop, _ := strings.Cut(s.value, "/")
		levels[name] = config.ThresholdEntry{Sched: strings.Trim(sched, " -"), Stop: strings.Trim(stop, " -")}
	}
	return levels
}
