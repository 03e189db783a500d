// Package compat holds the tests that keep today's code compatible with each release: its Go API, its programs
// in one cluster with today's, and the files that it wrote. A release's source comes from git history, and its
// files from testdata/RELEASE/fixtures.zip, whose generator lies beside it.
//
// The package's own code describes values field by field. The generator runs it inside the release, and the
// tests run it today, so the two descriptions can be compared.
//
// The long form of the rolling upgrade is:
//
//	go test ./internal/test/compat -v -run RollingUpgrade -jobs-per-step 300
package compat
