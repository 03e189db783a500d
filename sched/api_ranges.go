package sched

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ExpandRanges lists the indices of ranges in order, without repeats.
// It fails on a malformed range and on more than MaxArraySize indices.
func ExpandRanges(ranges []Range) ([]int, error) {
	count := 0
	for _, r := range ranges {
		if r.First < 1 || r.Last < r.First || r.Last > math.MaxInt32 || r.Step < 1 {
			return nil, fmt.Errorf("bad array range %d-%d:%d: indices run upward from 1 to %d", r.First, r.Last, r.Step, math.MaxInt32)
		}
		count += (r.Last-r.First)/r.Step + 1
		if count > MaxArraySize {
			return nil, fmt.Errorf("the array has more than %d elements", MaxArraySize)
		}
	}
	indices := slices.Grow([]int(nil), count)
	for _, r := range ranges {
		for n := range (r.Last-r.First)/r.Step + 1 {
			indices = append(indices, r.First+n*r.Step)
		}
	}
	slices.Sort(indices)
	return slices.Compact(indices), nil
}

// RangesOf is the inverse of ExpandRanges, for rising indices.
func RangesOf(indices []int) (ranges []Range) {
	for len(indices) > 0 {
		r, n := Range{First: indices[0], Last: indices[0], Step: 1}, 1
		if len(indices) > 2 && indices[2]-indices[1] == indices[1]-indices[0] {
			r.Step = indices[1] - indices[0]
		}
		for ; n < len(indices) && indices[n] == r.Last+r.Step; n++ {
			r.Last = indices[n]
		}
		ranges, indices = append(ranges, r), indices[n:]
	}
	return ranges
}

func formatRanges(ranges []Range) string {
	parts := make([]string, len(ranges))
	for i, r := range ranges {
		parts[i] = strconv.Itoa(r.First)
		if r.Last > r.First {
			parts[i] += "-" + strconv.Itoa(r.Last)
			if r.Step > 1 {
				parts[i] += ":" + strconv.Itoa(r.Step)
			}
		}
	}
	return strings.Join(parts, ",")
}
