// Package resmgr describes resources and their values.
//
// A [Catalog] gives each resource an [Index], so that its owner can keep [Values] in a slice. Two
// catalogues may number the same resources differently, so an index never leaves its owner. Values
// travel as a list of [NameValue]: the sender calls [Catalog.Collect], and the receiver calls
// [Catalog.Resolve] on each receipt. A name that the receiver does not know is reported and skipped.
//
// Numbers are fixed-point [Amount] values, so sums are the same on every processor. Memory is in MB.
//
// Every catalogue holds LSF's built-in resources: the load indices r15s, r1m, r15m, ut, pg, io, ls,
// it, tmp, swp and mem, and the attributes slots, maxslots, maxcpus, ndisks, maxmem, maxswap, maxtmp,
// cpuf, type, model and hname. The names ncpus, maxswp, swap, idle, login and cpu are aliases.
package resmgr
