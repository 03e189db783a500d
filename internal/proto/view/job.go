// Package view holds the JSON shapes that the xce command and the API server share. Fields may be added, never changed.
package view

import (
	"time"

	"github.com/myxce/xce/wire"
)

// Job is a job or one element of an array. It holds no command, script or environment.
type Job struct {
	ID    int64  `json:"id"`
	Index int    `json:"index"` // 0 outside arrays
	Name  string `json:"name"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	State string `json:"state"`
	// ExitCode is null until the job has ended.
	ExitCode    *int     `json:"exit_code"`
	ExitReason  string   `json:"exit_reason"`
	ExitMessage string   `json:"exit_message"`
	Hosts       []string `json:"hosts"`
	PendReason  string   `json:"pend_reason"`
	Project     string   `json:"project"`
	JobGroup    string   `json:"job_group,omitzero"`
	Application string   `json:"application,omitzero"`
	Reservation string   `json:"reservation,omitzero"`
	Slots       int      `json:"slots"`
	Requirement string   `json:"resreq"`
	Attempt     int      `json:"attempt"`

	Devices []JobDevices `json:"devices,omitempty"`

	Submitted time.Time `json:"submitted,omitzero"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`

	RunLimitSeconds float64    `json:"run_limit_s"`
	CPUSeconds      float64    `json:"cpu_time_s"`
	MemoryBytes     int64      `json:"memory_bytes,omitzero"`
	PeakMemoryBytes int64      `json:"peak_memory_bytes"`
	History         []JobEvent `json:"history,omitempty"`
	Forecast        *Forecast  `json:"forecast,omitempty"`
}

// JobEvent is one step in a job's history.
type JobEvent struct {
	Time  time.Time `json:"time"`
	State string    `json:"state"`
	Text  string    `json:"text"`
}

// NewJob returns the view of j.
func NewJob(j wire.Job) Job {
	v := Job{
		ID: j.ID, Index: j.Index, Name: j.Name, User: j.User, Queue: j.Queue, State: string(j.State),
		ExitReason: j.ExitReason, ExitMessage: j.ExitMessage, Hosts: []string{}, PendReason: j.PendReason,
		Project: j.Project, JobGroup: j.Labels.JobGroup, Slots: Slots(j), Requirement: j.Requirement, Attempt: j.Attempt,
		Application: j.Labels.Application, Reservation: j.Reservation, Submitted: j.Submitted, Started: j.Started, Ended: j.Ended,
		RunLimitSeconds: j.RunLimit.Seconds(), CPUSeconds: j.CPUTime.Seconds(), MemoryBytes: j.Memory, PeakMemoryBytes: j.PeakMemory,
		Forecast: NewForecast(j.Forecast), Devices: DevicesOf(j.Allocation),
	}
	if j.State.Ended() {
		v.ExitCode = new(j.ExitCode)
	}
	for _, p := range j.Allocation.Hosts {
		v.Hosts = append(v.Hosts, p.Host)
	}
	for _, e := range j.History {
		v.History = append(v.History, JobEvent{Time: e.Time, State: string(e.State), Text: e.Text})
	}
	return v
}

// Slots is the number of slots that j was given, or else the least that it asks for.
func Slots(j wire.Job) int {
	given := 0
	for _, p := range j.Allocation.Hosts {
		given += p.Slots
	}
	if given == 0 {
		return max(j.Slots, 1)
	}
	return given
}

// All returns the view of each item. It is never nil, so that an empty list is [] and not null.
func All[T, V any](items []T, view func(T) V) []V {
	views := make([]V, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return views
}
