package config

import "time"

// Document is the file as it is written. Numbers whose meaning depends on a resource stay text.
type Document struct {
	Cluster           string   `yaml:"cluster,omitempty"`
	Policy            string   `yaml:"policy,omitempty"`
	MemoryUnit        string   `yaml:"memory_unit,omitempty"`
	ReservePerSlot    bool     `yaml:"reserve_per_slot,omitempty"`
	BindCPUs          bool     `yaml:"bind_cpus,omitempty"`
	KillGrace         Duration `yaml:"kill_grace,omitempty"`
	Admins            []string `yaml:"admins,omitempty"`
	AllowRemoteRoot   bool     `yaml:"allow_remote_root,omitempty"`
	MaxPendingPerUser int      `yaml:"max_pending_per_user,omitempty"`
	LoadInterval      Duration `yaml:"load_interval,omitempty"`
	HostTimeout       Duration `yaml:"host_timeout,omitempty"`
	CleanPeriod       Duration `yaml:"clean_period,omitempty"`
	ArchiveKeep       Duration `yaml:"archive_keep,omitempty"`
	RecordingMaxSize  string   `yaml:"recording_max_size,omitempty"`

	Esub            EsubEntry `yaml:"esub,omitempty"`
	JobShell        string    `yaml:"job_shell,omitempty"`
	PackSkipError   bool      `yaml:"pack_skip_error,omitempty"`
	JobReport       string    `yaml:"job_report,omitempty"`
	DependencyNames string    `yaml:"dependency_names,omitempty"`
	Mail            Mail      `yaml:"mail,omitempty"`

	HealthCheck HealthCheckEntry `yaml:"health_check,omitempty"`

	Resources  []ResourceEntry     `yaml:"resources,omitempty"`
	Hosts      []HostEntry         `yaml:"hosts,omitempty"`
	HostGroups map[string][]string `yaml:"host_groups,omitempty"`
	UserGroups map[string][]string `yaml:"user_groups,omitempty"`
	Queues     []QueueEntry        `yaml:"queues,omitempty"`
	Limits     []LimitEntry        `yaml:"limits,omitempty"`
	Elastic    []ElasticEntry      `yaml:"elastic,omitempty"`
	Simulation SimulationEntry     `yaml:"simulation,omitempty"`

	Applications []ApplicationEntry `yaml:"applications,omitempty"`

	ReservationPolicies []ReservationPolicyEntry `yaml:"reservation_policies,omitempty"`

	UnixGroups      []string                  `yaml:"unix_groups,omitempty"`
	GroupShares     map[string]map[string]int `yaml:"group_shares,omitempty"`
	ShareFactors    FactorsEntry              `yaml:"share_factors,omitempty"`
	MaxUserPriority int                       `yaml:"max_user_priority,omitempty"`
}

func defaultDocument() Document {
	return Document{
		Cluster:           "xce",
		Policy:            "easy",
		MemoryUnit:        "MB",
		KillGrace:         Duration(10 * time.Second),
		MaxPendingPerUser: 1_000_000,
		LoadInterval:      Duration(time.Second),
		HostTimeout:       Duration(30 * time.Second),
		CleanPeriod:       Duration(time.Hour),
		RecordingMaxSize:  "1GB",
	}
}

// HealthCheckEntry is the value of health_check.
type HealthCheckEntry struct {
	Command  string   `yaml:"command,omitempty"`
	Interval Duration `yaml:"interval,omitempty"`
	Timeout  Duration `yaml:"timeout,omitempty"`
}

// ResourceEntry is an item of resources.
type ResourceEntry struct {
	Name        string      `yaml:"name"`
	Type        string      `yaml:"type"`
	Description string      `yaml:"description,omitempty"`
	Consumable  bool        `yaml:"consumable,omitempty"`
	Preemptable bool        `yaml:"preemptable,omitempty"`
	Increasing  bool        `yaml:"increasing,omitempty"`
	Memory      bool        `yaml:"memory,omitempty"`
	Command     string      `yaml:"command,omitempty"`
	Interval    Duration    `yaml:"interval,omitempty"`
	Pools       []PoolEntry `yaml:"pools,omitempty"`
}

// PoolEntry is an item of a resource's pools.
type PoolEntry struct {
	Name         string   `yaml:"name,omitempty"`
	Hosts        []string `yaml:"hosts,omitempty"`
	Amount       string   `yaml:"amount,omitempty"`
	Command      string   `yaml:"command,omitempty"`
	CheckoutTime Duration `yaml:"checkout_time,omitempty"`
	Lmstat       string   `yaml:"lmstat,omitempty"`
	Feature      string   `yaml:"feature,omitempty"`
}

// HostEntry is an item of hosts.
type HostEntry struct {
	Match          string                    `yaml:"match"`
	Slots          *int                      `yaml:"slots,omitempty"`
	Type           string                    `yaml:"type,omitempty"`
	Model          string                    `yaml:"model,omitempty"`
	Resources      map[string]string         `yaml:"resources,omitempty"`
	DispatchWindow string                    `yaml:"dispatch_window,omitempty"`
	Thresholds     map[string]ThresholdEntry `yaml:"thresholds,omitempty"`
}

// ThresholdEntry is a value of thresholds.
type ThresholdEntry struct {
	Sched string `yaml:"sched,omitempty"`
	Stop  string `yaml:"stop,omitempty"`
}

// QueueEntry is an item of queues.
type QueueEntry struct {
	Name           string                    `yaml:"name"`
	Description    string                    `yaml:"description,omitempty"`
	Priority       int                       `yaml:"priority,omitempty"`
	Default        bool                      `yaml:"default,omitempty"`
	Closed         bool                      `yaml:"closed,omitempty"`
	Inactive       bool                      `yaml:"inactive,omitempty"`
	Users          []string                  `yaml:"users,omitempty"`
	Hosts          []string                  `yaml:"hosts,omitempty"`
	ResReq         string                    `yaml:"resreq,omitempty"`
	MaxJobSlots    int                       `yaml:"max_job_slots,omitempty"`
	DispatchWindow string                    `yaml:"dispatch_window,omitempty"`
	RunWindow      string                    `yaml:"run_window,omitempty"`
	Thresholds     map[string]ThresholdEntry `yaml:"thresholds,omitempty"`
	Fairshare      map[string]int            `yaml:"fairshare,omitempty"`
	Preempts       []string                  `yaml:"preempts,omitempty"`
	WhenPreempted  string                    `yaml:"when_preempted,omitempty"`
	Admins         []string                  `yaml:"admins,omitempty"`
	Interactive    string                    `yaml:"interactive,omitempty"`

	FairshareQueues []string     `yaml:"fairshare_queues,omitempty"`
	DispatchOrder   string       `yaml:"dispatch_order,omitempty"`
	ShareFactors    FactorsEntry `yaml:"share_factors,omitempty"`

	RusageLimits map[string]RangeEntry `yaml:"rusage_limits,omitempty"`
	JobStarter   string                `yaml:"job_starter,omitempty"`

	DefaultRunLimit    Duration `yaml:"default_run_limit,omitempty"`
	RunLimit           Duration `yaml:"run_limit,omitempty"`
	DefaultCPULimit    Duration `yaml:"default_cpu_limit,omitempty"`
	CPULimit           Duration `yaml:"cpu_limit,omitempty"`
	DefaultMemoryLimit string   `yaml:"default_memory_limit,omitempty"`
	MemoryLimit        string   `yaml:"memory_limit,omitempty"`

	Nice                      int    `yaml:"nice,omitempty"`
	PreExec                   string `yaml:"pre_exec,omitempty"`
	PostExec                  string `yaml:"post_exec,omitempty"`
	Rerunnable                bool   `yaml:"rerunnable,omitempty"`
	RequeueExitCodes          []int  `yaml:"requeue_exit_codes,omitempty"`
	RequeueElsewhereExitCodes []int  `yaml:"requeue_elsewhere_exit_codes,omitempty"`
	MaxRequeues               int    `yaml:"max_requeues,omitempty"`

	WarningSignal string   `yaml:"warning_signal,omitempty"`
	WarningTime   Duration `yaml:"warning_time,omitempty"`

	JobControls ControlsEntry `yaml:"job_controls,omitempty"`
}

// LimitEntry is an item of limits.
type LimitEntry struct {
	Name       string            `yaml:"name,omitempty"`
	PerUser    bool              `yaml:"per_user,omitempty"`
	PerQueue   bool              `yaml:"per_queue,omitempty"`
	PerHost    bool              `yaml:"per_host,omitempty"`
	PerProject bool              `yaml:"per_project,omitempty"`
	Users      []string          `yaml:"users,omitempty"`
	Queues     []string          `yaml:"queues,omitempty"`
	Hosts      []string          `yaml:"hosts,omitempty"`
	Projects   []string          `yaml:"projects,omitempty"`
	Slots      *int              `yaml:"slots,omitempty"`
	Jobs       *int              `yaml:"jobs,omitempty"`
	Resources  map[string]string `yaml:"resources,omitempty"`
}

// SimulationEntry is the value of simulation.
type SimulationEntry struct {
	AddHosts    []AddedHostEntry `yaml:"add_hosts,omitempty"`
	RemoveHosts []string         `yaml:"remove_hosts,omitempty"`

	CutRequests    CutRequestsEntry `yaml:"cut_requests,omitempty"`
	JobGroupLimits map[string]int   `yaml:"job_group_limits,omitempty"`
}

// AddedHostEntry is an item of add_hosts.
type AddedHostEntry struct {
	Name   string `yaml:"name"`
	Count  *int   `yaml:"count,omitempty"`
	Like   string `yaml:"like,omitempty"`
	Twin   bool   `yaml:"twin,omitempty"`
	CPUs   int    `yaml:"cpus,omitempty"`
	Memory string `yaml:"memory,omitempty"`
}
