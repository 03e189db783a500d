package config

import (
	"math"
	"time"

	"github.com/myxce/xce/sched"
)

// ApplicationEntry is an item of applications.
type ApplicationEntry struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description,omitempty"`
	Default     bool   `yaml:"default,omitempty"`
	ResReq      string `yaml:"resreq,omitempty"`
	MaxJobSlots int    `yaml:"max_job_slots,omitempty"`

	DefaultRunLimit    Duration `yaml:"default_run_limit,omitempty"`
	RunLimit           Duration `yaml:"run_limit,omitempty"`
	DefaultCPULimit    Duration `yaml:"default_cpu_limit,omitempty"`
	CPULimit           Duration `yaml:"cpu_limit,omitempty"`
	DefaultMemoryLimit string   `yaml:"default_memory_limit,omitempty"`
	MemoryLimit        string   `yaml:"memory_limit,omitempty"`

	JobStarter string `yaml:"job_starter,omitempty"`
}

// Application holds the settings of an application profile that concern running its jobs.
type Application struct {
	// JobStarter replaces the queue's.
	JobStarter string
	// MemoryLimit is in bytes.
	MemoryLimit Bound[int64]
	CPULimit    Bound[time.Duration]
}

func (b *builder) applications() {
	if len(b.doc.Applications) > 0 {
		b.Applications = map[string]Application{}
	}
	for i, a := range b.doc.Applications {
		p := top.key("applications").item(i)
		b.Sched.Applications = append(b.Sched.Applications, sched.Application{
			Name: a.Name, Description: a.Description, Default: a.Default, Requirement: b.requirement(p.key("resreq"), a.ResReq),
			DefaultRunLimit: time.Duration(a.DefaultRunLimit), MaxRunLimit: time.Duration(a.RunLimit),
			MaxJobSlots: b.between(p.key("max_job_slots"), a.MaxJobSlots, 0, math.MaxInt32),
		})
		b.places["Applications"] = append(b.places["Applications"], p)
		b.Applications[a.Name] = Application{
			JobStarter:  a.JobStarter,
			CPULimit:    bound(b, p, "cpu_limit", time.Duration(a.DefaultCPULimit), time.Duration(a.CPULimit)),
			MemoryLimit: b.memoryBound(p, a.DefaultMemoryLimit, a.MemoryLimit),
		}
	}
}
