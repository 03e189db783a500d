// Package simdriver drives the scheduling core from a recording or a workload, with no clock and no cluster.
//
// It has three modes, and all run the very rounds that a live scheduler runs:
//
//   - Follow. A [Replay] steps through a recording, forwards or backwards. The picker runs in each round, but
//     exactly the recorded decisions are committed, so the accounts equal the live run's after every round.
//     [JobHistory] follows a recording to split one job's wait by cause.
//   - Verify. [Verify] substitutes nothing, and fails at the first decision or digest that differs.
//   - What-if. [Simulate] keeps a workload's arrivals and run times, and decides afresh under another configuration.
//     [CheckBaseline] first tells whether a recording can be trusted for that.
package simdriver
