package resmgr

var builtins = []Definition{
	{Name: "r15s", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "run queue per CPU, 15 seconds"},
	{Name: "r1m", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "run queue per CPU, 1 minute"},
	{Name: "r15m", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "run queue per CPU, 15 minutes"},
	{Name: "ut", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "CPU use, from 0 to 1"},
	{Name: "pg", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "pages swapped a second"},
	{Name: "io", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "disk traffic, KB a second"},
	{Name: "ls", Kind: KindNumber, Dynamic: true, Increasing: true, Description: "login sessions"},
	{Name: "it", Kind: KindNumber, Dynamic: true, Description: "minutes since the last keystroke"},
	{Name: "tmp", Kind: KindNumber, Dynamic: true, Consumable: true, Memory: true, Total: "maxtmp", Description: "free temporary space"},
	{Name: "swp", Kind: KindNumber, Dynamic: true, Consumable: true, Memory: true, Total: "maxswap", Description: "free swap space"},
	{Name: "mem", Kind: KindNumber, Dynamic: true, Consumable: true, Memory: true, Total: "maxmem", Description: "free memory"},
	{Name: "slots", Kind: KindNumber, Description: "job slots; in select[] and order[], the free ones"},
	{Name: "maxslots", Kind: KindNumber, Description: "job slots"},
	{Name: "maxcpus", Kind: KindNumber, Description: "CPUs"},
	{Name: "ndisks", Kind: KindNumber, Description: "local disks"},
	{Name: "maxmem", Kind: KindNumber, Memory: true, Description: "memory"},
	{Name: "maxswap", Kind: KindNumber, Memory: true, Description: "swap space"},
	{Name: "maxtmp", Kind: KindNumber, Memory: true, Description: "temporary space"},
	{Name: "cpuf", Kind: KindNumber, Description: "speed factor"},
	{Name: "type", Kind: KindString, Description: "host type"},
	{Name: "model", Kind: KindString, Description: "host model"},
	{Name: "hname", Kind: KindString, Description: "host name"},
}

var aliases = map[string]string{
	"ncpus": "maxcpus", "maxswp": "maxswap", "swap": "swp", "idle": "it", "login": "ls", "cpu": "r1m",
}

// Builtin finds a resource that every catalogue has, by its name or an alias.
func Builtin(name string) (Definition, bool) {
	if target, ok := aliases[name]; ok {
		name = target
	}
	for _, d := range builtins {
		if d.Name == name {
			return d, true
		}
	}
	return Definition{}, false
}
