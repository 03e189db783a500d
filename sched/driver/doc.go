// Package driver runs a [sched.Core] live: it gathers changes into rounds, stamps them with the real clock, and
// hands each round to a recorder and then to whoever carries out its decisions.
//
// It has no polling interval. A round follows as soon as a change arrives or the time that the core asked for
// comes, and changes that arrive during a round share the next one.
package driver
