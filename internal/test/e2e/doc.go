// Package e2e holds the tests that drive the real programs from end to end. It has no code of its own.
package e2e
