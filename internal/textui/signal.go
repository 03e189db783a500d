package textui

import (
	"slices"
	"strconv"
	"strings"
)

// SignalNames are in Linux's order, from 1, whatever system this program runs on.
var SignalNames = []string{
	"HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM", "STKFLT",
	"CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
}

// SignalNumber reads a signal's number, or its name with or without SIG. It returns 0 for anything else.
func SignalNumber(text string) int {
	const highest = 64
	number, err := strconv.Atoi(text)
	if err != nil {
		return slices.Index(SignalNames, strings.TrimPrefix(strings.ToUpper(text), "SIG")) + 1
	}
	if number < 1 || number > highest {
		return 0
	}
	return number
}

// SignalName is the inverse of SignalNumber.
func SignalName(number int) string {
	switch {
	case number <= 0:
		return ""
	case number > len(SignalNames):
		return strconv.Itoa(number)
	}
	return SignalNames[number-1]
}
