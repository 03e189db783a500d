package submission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
)

// Expand states Nodes and GPUs as slots and requirements, where Requirements do not already speak of the same.
func Expand(s wire.Submission) (wire.Submission, error) {
	nodes, gpus := s.Nodes, s.GPUs
	if nodes <= 0 && gpus.Count <= 0 {
		return s, nil
	}
	given, err := resreq.Parse(s.Requirements...)
	if err != nil {
		return s, err
	}
	s.Nodes, s.GPUs, s.Requirements = 0, wire.GPUs{}, slices.Clip(s.Requirements)
	spreads := func(a resreq.Alternative) bool {
		return a.Terms[0].Slots > 0 || a.Terms[0].Requirement.Span.Kind != resreq.SpanUnset
	}
	if nodes > 0 && slices.ContainsFunc(given.Alternatives, spreads) {
		return s, errors.New("-nnodes cannot go with counts or a span[] in braces: use -x and span[ptile=N] in each term")
	}
	if nodes > 0 {
		s.Exclusive, s.Slots = true, max(s.Slots, nodes)
		switch given.Span.Kind {
		case resreq.SpanUnset:
			s.Requirements = append(s.Requirements, fmt.Sprintf("span[ptile=%d]", (s.Slots+nodes-1)/nodes))
		case resreq.SpanTile:
			s.Slots = max(s.Slots, nodes*given.Span.Size)
		}
	}
	if gpus.Count > 0 && gpus.Settings != "" {
		s.Requirements = slices.Insert(s.Requirements, 0, "gpu["+gpus.Settings+"]")
	}
	if gpus.Count > 0 && !reservesGPUs(given) {
		scope := "host"
		if gpus.PerSlot {
			scope = "task"
		}
		s.Requirements = append(s.Requirements, fmt.Sprintf("rusage[gpu=%d/%s]", gpus.Count, scope))
	}
	return s, nil
}

// reservesGPUs reports whether a requirement speaks of gpu, and does so in each of its alternatives in braces.
func reservesGPUs(r *resreq.Requirement) bool {
	// In braces LSF's names count too, or a launch node's term would be asked for GPUs.
	isGPU := func(u resreq.Usage) bool {
		return u.Resource == "gpu" || r.Alternatives != nil && strings.HasPrefix(u.Resource, "ngpus")
	}
	for _, a := range r.Alternatives {
		if !slices.ContainsFunc(a.Terms, func(t resreq.Term) bool { return slices.ContainsFunc(r.Part(t).Reserved(), isGPU) }) {
			return false
		}
	}
	return slices.ContainsFunc(r.Reserved(), isGPU)
}

// ForLevel takes out of s the fields that a feature level lacks, and warns of what is lost by that.
func ForLevel(s *wire.Submission, level version.Level) (warnings []string, err error) {
	if level >= version.Second {
		return nil, nil
	}
	for _, field := range Fields() {
		if strings.HasPrefix(field.Name, "Labels.") && !field.In(s).IsZero() {
			warnings = append(warnings, "ignoring the "+field.Words+" until every controller has been upgraded")
		}
	}
	if s.Hooks != "" {
		s.Hooks, warnings = "", append(warnings, "ignoring -a (site hook) until every controller has been upgraded")
	}
	if s.Reservation != "" {
		warnings = append(warnings, "ignoring the advance reservation until every controller has been upgraded")
	}
	if s.GPUs.Settings != "" {
		s.GPUs.Settings, warnings = "", append(warnings, "of -gpu only num is used until every controller has been upgraded")
	}
	if given, err := resreq.Parse(s.Requirements...); err == nil && strings.Contains(given.String(), "gpu[") {
		return nil, wire.ErrInvalid.Errorf("a requirement cannot have gpu[] until every controller has been upgraded")
	}
	s.Labels, s.Reservation = wire.Labels{}, ""
	if lost := dropOptions(s); len(lost) > 0 {
		warnings = append(warnings, "until every controller has been upgraded, the job goes without its "+strings.Join(lost, ", "))
	}
	if *s, err = Expand(*s); err != nil {
		return nil, wire.ErrInvalid.Errorf("%v", err)
	}
	return warnings, nil
}
