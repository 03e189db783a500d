//go:build linux

package contain

// chargeSlack is how far below its limit a cgroup may be when a charge, as for a huge page, is refused.
const chargeSlack = 2 << 20

// oomRecord tells the kills for a cgroup's own limit from those of a machine, or an enclosing cgroup, that is out
// of memory. The kernel counts them together.
type oomRecord struct {
	// kills have been put down to a cause. refusals were by the limits before the present one.
	kills, refusals    int64
	forLimit, fromHost bool
}

// noteOOMKills finds the cause of the kills since its last call.
func (g *cgroup) noteOOMKills() {
	kills := g.countOOMKills()
	switch {
	case kills <= g.oom.kills:
		return
	case g.limit > 0 && g.metLimit():
		g.oom.forLimit = true
	default:
		g.oom.fromHost = true
	}
	g.oom.kills = kills
}

func (g *cgroup) HostRanOut() bool {
	if g.host.layout.memory {
		g.noteOOMKills()
	}
	return g.oom.fromHost
}

func (g *cgroup) countOOMKills() int64 {
	if g.v2() {
		return keyed(readFile(g.dirs[0]+"/memory.events"), "oom_kill")
	}
	return keyed(readFile(g.dirs[0]+"/memory.oom_control"), "oom_kill")
}

// metLimit reports whether the present limit has refused memory. Under v1 only the peak shows that, which cached
// files can reach too.
func (g *cgroup) metLimit() bool {
	if g.v2() {
		return g.countRefusals() > g.oom.refusals
	}
	peak := max(number(g.peak.read()), number(readFile(g.dirs[0]+"/memory.memsw.max_usage_in_bytes")))
	return peak >= g.limit-chargeSlack
}

func (g *cgroup) countRefusals() int64 { return keyed(readFile(g.dirs[0]+"/memory.events"), "oom") }

// closeOOMRecord comes before a change of the limit, so that the new one is not blamed for the past.
func (g *cgroup) closeOOMRecord() {
	g.noteOOMKills()
	if g.v2() {
		g.oom.refusals = g.countRefusals()
	}
}
