package view

import (
	"strings"
	"time"

	"github.com/myxce/xce/wire"
)

// ReportRow is the use of one group of jobs. It has only those keys that the report is grouped by.
type ReportRow struct {
	User     *string `json:"user,omitempty"`
	Project  *string `json:"project,omitempty"`
	Queue    *string `json:"queue,omitempty"`
	Group    *string `json:"group,omitempty"`
	JobGroup *string `json:"job_group,omitempty"`
	Month    *string `json:"month,omitempty"`

	// Jobs is the sum of Done and Exited.
	Jobs     int `json:"jobs"`
	Done     int `json:"done"`
	Exited   int `json:"exited"`
	Attempts int `json:"attempts"`

	SlotHours          float64 `json:"slot_hours"`
	SuspendedSlotHours float64 `json:"suspended_slot_hours"`
	CPUHours           float64 `json:"cpu_hours"`
	GPUHours           float64 `json:"gpu_hours"`
	// LicenceHours is the sum of Licences.
	LicenceHours float64            `json:"licence_hours"`
	Licences     map[string]float64 `json:"licences"`

	WaitHours       float64 `json:"wait_hours"`
	MeanWaitSeconds float64 `json:"mean_wait_s"`
	MaxWaitSeconds  float64 `json:"max_wait_s"`

	ReservedGBHours  float64 `json:"reserved_gb_hours"`
	PeakGBHours      float64 `json:"peak_gb_hours"`
	MaxReservedBytes int64   `json:"max_reserved_bytes"`
	MaxPeakBytes     int64   `json:"max_peak_bytes"`
}

// NewReport returns the view of a report that is grouped by the given keys.
func NewReport(by []string, report wire.Report) []ReportRow {
	return All(report.Rows, func(r wire.ReportRow) ReportRow { return newReportRow(by, r) })
}

func newReportRow(by []string, r wire.ReportRow) ReportRow {
	v := ReportRow{
		Jobs: r.Done + r.Exited, Done: r.Done, Exited: r.Exited, Attempts: r.Attempts,
		SlotHours: r.SlotHours, SuspendedSlotHours: r.SuspendedSlotHours, CPUHours: r.CPUHours, GPUHours: r.GPUHours,
		Licences: map[string]float64{}, WaitHours: r.WaitHours, MaxWaitSeconds: r.LongestWait.Seconds(),
		ReservedGBHours: r.ReservedGBHours, PeakGBHours: r.PeakGBHours, MaxReservedBytes: r.MaxReservedMemory, MaxPeakBytes: r.MaxPeakMemory,
	}
	if r.Attempts > 0 {
		v.MeanWaitSeconds = r.WaitHours * time.Hour.Seconds() / float64(r.Attempts)
	}
	for _, l := range r.Licences {
		v.LicenceHours += l.Hours
		v.Licences[l.Resource] = l.Hours
	}
	keys := map[string]**string{"user": &v.User, "project": &v.Project, "queue": &v.Queue, "group": &v.Group, "job_group": &v.JobGroup, "month": &v.Month}
	for i, name := range by {
		*keys[name] = &r.Keys[i]
	}
	return v
}

// ReportKeys reads a list such as "project,month".
func ReportKeys(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// AuditEntry is a change that someone made.
type AuditEntry struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	User   string    `json:"user"`
	From   string    `json:"from"`
	Action string    `json:"action"`
	Kind   string    `json:"kind"`
	Name   string    `json:"name"`
	Owner  string    `json:"owner,omitzero"`
	Detail string    `json:"detail"`
}

// NewAuditEntry returns the view of e.
func NewAuditEntry(e wire.AuditEntry) AuditEntry {
	return AuditEntry{
		Number: e.Number, Time: e.Time, User: e.User, From: e.From, Action: e.Action, Kind: e.Kind, Name: e.Name, Owner: e.Owner, Detail: e.Detail,
	}
}
