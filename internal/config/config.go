// Package config reads the cluster's YAML file into the settings of the scheduler, the host table
// and the controller. It reports every fault in a file, each with its line.
package config

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// MaxSize is the most bytes that a configuration file may have.
const MaxSize = 4 << 20

// Config is a checked configuration, with defaults filled in.
type Config struct {
	// File and Source are the arguments of Parse, which gives an equal Config for them anywhere.
	File   string
	Source []byte
	// Warnings describe what is allowed but likely a mistake, each with file and line.
	Warnings []string

	Cluster string
	Sched   sched.Config
	// Hosts has a catalogue of its own.
	Hosts workermgr.Config
	// Queues holds what the scheduler need not know of each queue, by name.
	Queues map[string]Queue
	// Applications holds the same of each application profile.
	Applications map[string]Application
	Probes       []Probe
	// Queries are the commands of the pools of consumable resources.
	Queries     []Query
	Elastic     []ElasticPool
	HealthCheck HealthCheck
	Esub        Esub
	Jobs        JobSettings

	// Admins lists users and user groups; see IsAdmin.
	Admins          []string
	AllowRemoteRoot bool
	// ReservationPolicies say who else may make advance reservations.
	ReservationPolicies []ReservationPolicy
	// MaxPendingPerUser is 0 for no cap.
	MaxPendingPerUser int
	// LoadInterval is the time between a host's reports, and HostTimeout the silence after which it is lost.
	LoadInterval, HostTimeout time.Duration
	// CleanPeriod is how long ended jobs stay in listings.
	CleanPeriod time.Duration
	// ArchiveKeep is how long they can be found by id. 0 is for ever.
	ArchiveKeep       time.Duration
	RecordingMaxBytes int64

	Simulation Simulation

	given       []string
	groupShares map[string][]sched.Share
}

// Queue holds the settings of a queue that concern running its jobs.
type Queue struct {
	PreExec, PostExec string
	// JobStarter is a line for sh that runs the job, which stands at %USRCMD or else at the end.
	JobStarter string
	// RequeueExitCodes make a job wait again. RequeueElsewhereExitCodes also keep it off that host.
	RequeueExitCodes, RequeueElsewhereExitCodes []int
	Rerunnable                                  bool
	Nice                                        int
	// MaxRequeues caps the requeues of one job by exit code, unless it is 0.
	MaxRequeues int
	// MemoryLimit is in bytes.
	MemoryLimit Bound[int64]
	CPULimit    Bound[time.Duration]
	Controls    Controls
	// Warning is the default for each of its parts.
	Warning Warning
}

// Bound is a queue's or a profile's default for a limit, and the most that a job may ask for. 0 means none.
type Bound[T ~int64] struct{ Default, Max T }

// Probe is a command that prints the values of dynamic resources.
type Probe struct {
	Command   string
	Interval  time.Duration
	Resources []string
	// Pool is the pool that the values belong to. If it is empty, each host runs the command for itself.
	Pool string
}

// HealthCheck is a line for sh that closes a host while it fails there. The zero value is none.
type HealthCheck struct {
	Command           string
	Interval, Timeout time.Duration
}

// Simulation changes the hosts and jobs of a simulated workload. A controller ignores it.
type Simulation struct {
	AddHosts []AddedHost
	// RemoveHosts holds names and globs.
	RemoveHosts []string
	CutRequests CutRequestsEntry
	// JobGroupLimits replace the recorded limits of these job groups.
	JobGroupLimits map[string]int
}

// AddedHost is Count hosts, at least 1, that exist only in a simulation.
type AddedHost struct {
	Name  string
	Count int
	// Like names a host of the workload to copy.
	Like string
	// Twin gives it that host's settings whatever the rows say, and its place in each list of hosts.
	Twin bool
	CPUs int
	// Memory is in MB.
	Memory resmgr.Amount
}

// Default returns the configuration of a cluster without a file.
func Default() *Config {
	c, err := Parse("", nil)
	if err != nil {
		panic(fmt.Sprintf("config: the defaults are invalid: %v", err))
	}
	return c
}

// Load reads the file at path. An empty path gives the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return Default(), nil
	}
	source, err := read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, source)
}

// LoadOver reads a file for a simulation. It may use the resources, queues and groups of base; see Config.Over.
func LoadOver(path string, base sched.Config) (*Config, error) {
	source, err := read(path)
	if err != nil {
		return nil, err
	}
	return ParseOver(path, source, base)
}

func read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read configuration: %w", err)
	}
	defer f.Close()
	source, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read configuration: %w", err)
	}
	return source, nil
}

// Parse reads source, which messages call file. The error is an Errors.
func Parse(file string, source []byte) (*Config, error) { return parse(file, source, nil) }

// parse has a base only for a simulation.
func parse(file string, source []byte, base *sched.Config) (*Config, error) {
	r := &report{file: file, lines: map[place]int{}}
	doc := defaultDocument()
	var c *Config
	if root := parseYAML(r, source); root != nil {
		decode(r, root, &doc)
	}
	if !r.fatal {
		c = build(r, &doc, base)
	}
	if len(r.errors) > 0 {
		return nil, r.sorted()
	}
	c.File, c.Source, c.Warnings = file, source, r.warnings
	return c, nil
}

// Has reports whether the file gives a top-level key, such as "queues".
func (c *Config) Has(key string) bool { return slices.Contains(c.given, key) }

// Over returns c.Sched with base's resources, queues, profiles, elastic pools, groups, share factors and cap on priority in
// place of those that the file does not give. Unix groups have base's members.
func (c *Config) Over(base sched.Config) sched.Config {
	s := c.Sched
	if !c.Has("resources") {
		s.Resources, s.Pools = base.Resources, base.Pools
	}
	s.Resources = withGPU(s.Resources)
	if !c.Has("queues") && len(base.Queues) > 0 {
		s.Queues = base.Queues
	}
	if !c.Has("applications") {
		s.Applications = base.Applications
	}
	if !c.Has("elastic") {
		s.Elastic = base.Elastic
	}
	if !c.Has("host_groups") {
		s.HostGroups = base.HostGroups
	}
	s.UserGroups = c.userGroupsOver(base.UserGroups)
	if !c.Has("share_factors") {
		s.ShareFactors = base.ShareFactors
	}
	if !c.Has("max_user_priority") {
		s.MaxPriority = base.MaxPriority
	}
	return s
}

// IsAdmin reports whether the file makes a user an admin.
func (c *Config) IsAdmin(user string) bool {
	return len(c.Admins) > 0 && c.Sched.UsersMatch(c.Admins, user)
}
