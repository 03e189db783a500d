package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

var hostNameField = textField("HOST_NAME hname", 20, func(h wire.Host) string { return h.Name })

// batchHostListing is for bhosts.
func batchHostListing(config sched.Config) listing[wire.Host] {
	perUser := func(h wire.Host) string {
		return slotCap(config, func(l sched.Limit) bool {
			return l.PerUser && l.PerHost && len(l.Users)+len(l.Queues) == 0 && config.HostsMatch(l.Hosts, h.Name)
		})
	}
	total := func(use sched.ResourceUse) resmgr.Value { return use.Total }
	used := func(use sched.ResourceUse) resmgr.Value { return resmgr.Number(use.Used) }
	available := func(use sched.ResourceUse) resmgr.Value { return resmgr.Number(use.Available) }
	none := func(sched.ResourceUse) resmgr.Value { return resmgr.Int(0) }
	return listing[wire.Host]{
		noun: "HOSTS", variable: "LSB_BHOSTS_FORMAT",
		usual: "host_name status jl_u max njobs run ssusp ususp rsv",
		fields: []field[wire.Host]{
			hostNameField,
			textField("STATUS stat", 15, func(h wire.Host) string { return h.Status }),
			numberField("CPUF", "cpuf", "%.2f"),
			textField("JL_U jlu jl/u", 8, perUser),
			countField("MAX", 8, func(h wire.Host) int { return h.Slots }),
			countField("NJOBS", 8, func(h wire.Host) int { return h.SlotsUsed }),
			countField("RUN", 8, func(h wire.Host) int { return h.RunningSlots }),
			countField("SSUSP", 8, func(h wire.Host) int { return h.SystemSuspendedSlots }),
			countField("USUSP", 8, func(h wire.Host) int { return h.UserSuspendedSlots }),
			countField("RSV", 8, func(wire.Host) int { return 0 }), // a job's reservation is a time, and pins no slots
			textField("DISPATCH_WINDOW dispwin", 50, func(h wire.Host) string { return h.DispatchWindow }),
			textField("COMMENTS", 128, func(h wire.Host) string { return h.Comment }),
			gpuCountField("NGPUS ng", func(sched.DeviceUse) bool { return true }, total),
			gpuCountField("NGPUS_ALLOC", isTaken, used),
			gpuCountField("NGPUS_EXCL_ALLOC", isExclusive, used),
			gpuCountField("NGPUS_SHARED_ALLOC", isShared, none),
			gpuCountField("NGPUS_EXCL_AVAIL", isIdle, available),
			gpuCountField("NGPUS_SHARED_AVAIL", isShareable, available),
			accountField("TOTAL_MEM", "mem", "%.0fM", total),
			accountField("RESERVED_MEM", "mem", "%.0fM", used),
			accountField("AVAILABLE_MEM", "mem", "%.0fM", available),
		},
		unkept: "ngpus_shared_jexcl_alloc mig_alloc attribute/attr slots slots_alloc",
	}
}

// staticHostListing is for lshosts.
var staticHostListing = listing[wire.Host]{
	noun: "HOSTS", variable: "LSF_LSHOSTS_FORMAT",
	usual: "host_name type model cpuf ncpus maxmem maxswp server resources",
	fields: []field[wire.Host]{
		hostNameField,
		textField("type", 10, func(h wire.Host) string { return hostWord(h, "type") }),
		textField("model", 10, func(h wire.Host) string { return hostWord(h, "model") }),
		numberField("cpuf", "cpuf", "%.1f"),
		numberField("ncpus", "maxcpus", "%.0f"),
		numberField("ndisks", "ndisks", "%.0f"),
		numberField("maxmem", "maxmem", "%.0fM"),
		numberField("maxswp", "maxswap", "%.0fM"),
		numberField("maxtmp", "maxtmp", "%.0fM"),
		textField("server", 10, func(wire.Host) string { return "Yes" }),
		textField("RESOURCES res", 20, hostResources),
	},
	unkept: "rexpri nprocs ncores nthreads run_windows/runwin",
}

// loadIndices are the built-in ones, in the order of lsload -l.
const loadIndices = "r15s r1m r15m ut pg io ls it tmp swp mem"

// loadListing is for lsload. It has the site's own indices after the built-in ones.
func loadListing(config sched.Config) listing[wire.Host] {
	fields := []field[wire.Host]{
		hostNameField,
		textField("status stat", 15, loadStatus),
		numberField("r15s", "r15s", "%.1f"),
		numberField("r1m cpu", "r1m", "%.1f"),
		numberField("r15m", "r15m", "%.1f"),
		textField("ut", 10, cpuUse),
		numberField("pg", "pg", "%.1f"),
		numberField("io", "io", "%.0f"),
		numberField("ls login", "ls", "%.0f"),
		numberField("it idle", "it", "%.0f"),
		numberField("tmp", "tmp", "%.0fM"),
		numberField("swp swap", "swp", "%.0fM"),
		numberField("mem", "mem", "%.0fM"),
	}
	for _, d := range config.Resources {
		if _, builtin := resmgr.Builtin(d.Name); d.Dynamic && !d.Shared && !builtin {
			fields = append(fields, textField(d.Name, 10, func(h wire.Host) string { return hostWord(h, d.Name) }))
		}
	}
	return listing[wire.Host]{
		noun: "HOSTS", variable: "LSF_LSLOAD_FORMAT",
		usual: "host_name status r15s r1m r15m ut pg ls it tmp swp mem", fields: fields,
	}
}

func numberField(names, resource, layout string) field[wire.Host] {
	return hostField(names, 10, layout, func(h wire.Host) resmgr.Value { return usercmd.HostValue(h, resource) })
}

// accountField shows one part of a host's account of a consumable resource.
func accountField(names, resource, layout string, part func(sched.ResourceUse) resmgr.Value) field[wire.Host] {
	return hostField(names, 15, layout, func(h wire.Host) resmgr.Value {
		i := slices.IndexFunc(h.Resources, func(use sched.ResourceUse) bool { return use.Resource == resource })
		if i < 0 {
			return resmgr.Value{}
		}
		return part(h.Resources[i])
	})
}

// hostField shows a number. One whose layout ends in M is in megabytes, and can be had in other units.
func hostField(names string, width int, layout string, value func(wire.Host) resmgr.Value) field[wire.Host] {
	f := textField(names, width, func(h wire.Host) string { return number(value(h), layout) })
	if strings.HasSuffix(layout, "M") {
		f.bytes = func(h wire.Host) int64 { return int64(value(h).Amount.Float() * (1 << 20)) }
	}
	return f
}

// number returns "" for a value that is absent.
func number(v resmgr.Value, layout string) string {
	if !v.IsSet() {
		return ""
	}
	return fmt.Sprintf(layout, v.Amount.Float())
}

func hostWord(h wire.Host, resource string) string {
	v := usercmd.HostValue(h, resource)
	if !v.IsSet() {
		return ""
	}
	return oneWord(v.String())
}

func hostResources(h wire.Host) string {
	return "(" + strings.Join(usercmd.HostResources(h), " ") + ")"
}

func cpuUse(h wire.Host) string {
	ut := usercmd.HostValue(h, "ut")
	ut.Amount *= 100
	return number(ut, "%.0f%%")
}

func loadStatus(h wire.Host) string {
	return cmp.Or(map[string]string{"unavail": "unavail", "closed_Lock": "lockU", "closed_Busy": "busy"}[h.Status], "ok")
}
