package report

import (
	"math"
	"strconv"
	"strings"
)

// unit is what a chart counts.
type unit struct {
	// Name heads the value axis, and Suffix follows each number.
	Name   string `json:"name"`
	Suffix string `json:"suffix"`
	// size is how much of the measured quantity makes one.
	size float64
}

func counting(name string) unit { return unit{Name: name, size: 1} }

// memoryUnit is the largest of which there is at least one in so many MB.
func memoryUnit(name string, megabytes float64) unit {
	suffixes, size := []string{" MB", " GB", " TB", " PB"}, 1.0
	for megabytes >= 1024*size && len(suffixes) > 1 {
		suffixes, size = suffixes[1:], 1024*size
	}
	return unit{Name: name, Suffix: suffixes[0], size: size}
}

// rounded keeps about three digits, and all of a whole number.
func rounded(value float64) float64 {
	scale := 100.0
	switch {
	case value >= 100:
		scale = 1
	case value >= 10:
		scale = 10
	}
	return math.Round(value*scale) / scale
}

// number is, for example, "2,438" or "0.25".
func number(value float64) string {
	text := strconv.FormatFloat(rounded(value), 'f', -1, 64)
	if strings.Contains(text, ".") {
		return text
	}
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
