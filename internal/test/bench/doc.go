// Package bench measures XCE beside its baselines, in one run:
//
//	go test ./internal/test/bench -bench . -benchtime 1x -timeout 2h
//
// It ends with a table of each figure, its baseline and its target. docs/performance.md describes the method.
package bench
