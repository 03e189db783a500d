// Package faulttest holds the tests that break a cluster of real processes while it works: they kill
// controllers and workers, cut the network and fail the disk, and then check that no job was lost or run twice.
//
// The long form, which also holds failover to its time limit, is:
//
//	go test ./internal/test/faulttest -v -faults 250 -failover-limit 5s
package faulttest
