//go:build linux

package agent

import (
	"cmp"
	"math"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

const megabyte = 1 << 20

// attributes leaves at zero what the machine does not tell.
func (m *machine) attributes() agentproto.Attributes {
	arch, _ := host.KernelArch()
	a := agentproto.Attributes{Type: strings.ToUpper(cmp.Or(arch, runtime.GOARCH)), Model: "UNKNOWN", CPUs: runtime.NumCPU(), Disks: len(disks())}
	if cpus, _ := cpu.Info(); len(cpus) > 0 {
		a.Model = cmp.Or(modelName(cpus[0].ModelName), a.Model)
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		a.Memory, a.Swap = int64(memory.Total/megabyte), int64(memory.SwapTotal/megabyte)
	}
	if tmp := m.readTmp(); tmp != nil {
		a.Tmp = int64(tmp.Total / megabyte)
	}
	return a
}

var (
	modelNoise = regexp.MustCompile(`\((R|TM)\)|@.*|\b(CPU|Processor|\d+-Core)\b`)
	modelWord  = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// modelName makes of a processor's description a word that select[] can take bare.
func modelName(description string) string {
	return strings.Join(modelWord.FindAllString(modelNoise.ReplaceAllString(description, " "), -1), "_")
}

// disks names the whole, real disks. Partitions and mapped devices would count the same traffic again.
func disks() (names []string) {
	entries, _ := os.ReadDir("/sys/block") // a container may hide it
	for _, entry := range entries {
		if _, err := os.Stat("/sys/block/" + entry.Name() + "/device"); err == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}

// machine reads the built-in load indices. An index that cannot be read is left out.
type machine struct {
	// last holds the counters at the previous reading. Before the first, it is the boot.
	last     counters
	runQueue float64
	// readingTmp says that a reading of the temporary directory has yet to return.
	readingTmp atomic.Bool
}

// readTmp returns nil if the temporary directory is on a dead mount, or cannot be read.
func (m *machine) readTmp() *disk.UsageStat {
	var usage *disk.UsageStat
	read := func() {
		usage, _ = disk.Usage(os.TempDir())
		m.readingTmp.Store(false)
	}
	if m.readingTmp.Swap(true) || !waitBriefly(read) {
		return nil
	}
	return usage
}

type counters struct {
	uptime                  time.Duration
	busy, all, pages, bytes float64
}

func readCounters() (c counters) {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // every kernel has this clock
	c.uptime = time.Duration(uptime.Nano())
	if times, _ := cpu.Times(false); len(times) > 0 {
		t := times[0]
		c.busy = t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		c.all = c.busy + t.Idle + t.Iowait
	}
	if swap, err := mem.SwapMemory(); err == nil {
		c.pages = float64(swap.Sin+swap.Sout) / 4096
	}
	if names := disks(); len(names) > 0 {
		traffic, _ := disk.IOCounters(names...)
		for _, t := range traffic {
			c.bytes += float64(t.ReadBytes + t.WriteBytes)
		}
	}
	return c
}

func (m *machine) read() (values []resmgr.NameValue) {
	// Rounding keeps noise out of the recording.
	add := func(name string, value float64, precision resmgr.Amount) {
		amount := resmgr.Amount(math.Round(max(value, 0)*float64(resmgr.One/precision))) * precision
		values = append(values, resmgr.NameValue{Name: name, Value: resmgr.Number(amount)})
	}
	const hundredth, whole = resmgr.One / 100, resmgr.One
	now, last, cpus := readCounters(), m.last, float64(runtime.NumCPU())
	m.last = now
	elapsed := max(now.uptime-last.uptime, time.Millisecond).Seconds()
	if average, err := load.Avg(); err == nil {
		add("r15s", m.smoothRunQueue(average.Load1, elapsed, last.uptime == 0)/cpus, hundredth)
		add("r1m", average.Load1/cpus, hundredth)
		add("r15m", average.Load15/cpus, hundredth)
	}
	add("ut", min((now.busy-last.busy)/max(now.all-last.all, 0.01), 1), hundredth)
	add("pg", (now.pages-last.pages)/elapsed, whole)
	add("io", (now.bytes-last.bytes)/1024/elapsed, whole)
	count, idle := logins(now.uptime)
	add("ls", float64(count), whole)
	add("it", math.Floor(idle.Minutes()), whole)
	if tmp := m.readTmp(); tmp != nil {
		add("tmp", float64(tmp.Free/megabyte), whole)
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		add("swp", float64(memory.SwapFree/megabyte), whole)
		add("mem", float64(memory.Available/megabyte), whole)
	}
	return values
}

// smoothRunQueue keeps a 15-second average, which the kernel does not. It starts from the kernel's shortest.
func (m *machine) smoothRunQueue(seed, elapsed float64, first bool) float64 {
	if now, err := load.Misc(); err == nil && !first {
		queued := float64(now.ProcsRunning + now.ProcsBlocked - 1) // the agent itself is running
		m.runQueue += (queued - m.runQueue) * (1 - math.Exp(-elapsed/15))
	} else {
		m.runQueue = seed
	}
	return m.runQueue
}

// logins counts the logins, and finds the time since a key was pressed in any.
func logins(uptime time.Duration) (count int, idle time.Duration) {
	users, _ := host.Users() // a machine with no login records has no logins
	idle = uptime
	for _, user := range users {
		var terminal unix.Stat_t
		if unix.Stat("/dev/"+user.Terminal, &terminal) == nil {
			idle = min(idle, time.Since(time.Unix(terminal.Atim.Unix())))
		}
	}
	return len(users), idle
}
