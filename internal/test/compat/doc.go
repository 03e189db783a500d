// Package compat holds the tests that keep today's code compatible with each release: its Go API, its programs
// in one cluster with today's, and the files that it wrote. A release's source comes from git history.
//
// The long form of the rolling upgrade is:
//
//	go test ./internal/test/compat -v -run RollingUpgrade -jobs-per-step 300
package compat
