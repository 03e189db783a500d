package view

import (
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Resource is one resource of the catalogue.
type Resource struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Builtin     bool   `json:"builtin"`
	Consumable  bool   `json:"consumable"`
	Dynamic     bool   `json:"dynamic"`
	// Pools is empty unless hosts share the resource.
	Pools []Pool `json:"pools"`
}

// Pool is the account of a shared resource in one pool.
type Pool struct {
	Name      string   `json:"name"`
	Hosts     []string `json:"hosts"`
	Total     Value    `json:"total"`
	Reported  Value    `json:"reported"`
	Used      float64  `json:"used"`
	Available float64  `json:"available"`
	Outside   Value    `json:"outside"`
	// Stale says why the pool starts nothing, or is empty.
	Stale          string          `json:"stale"`
	Holders        []PoolHolder    `json:"holders"`
	OutsideHolders []OutsideHolder `json:"outside_holders"`
	MoreHolders    int             `json:"more_holders"`
}

// PoolHolder is a job that has reserved or checked out some of a reported pool.
type PoolHolder struct {
	Job        string  `json:"job"`
	User       string  `json:"user"`
	Reserved   float64 `json:"reserved"`
	CheckedOut Value   `json:"checked_out"`
	Charged    float64 `json:"charged"`
	// Note is a HolderNote.
	Note string `json:"note"`
}

// OutsideHolder is someone who holds licences outside the cluster's jobs.
type OutsideHolder struct {
	User       string  `json:"user"`
	Host       string  `json:"host"`
	CheckedOut float64 `json:"checked_out"`
}

// NewResource returns the view of r.
func NewResource(r wire.Resource) Resource {
	d := r.Definition
	return Resource{
		Name: d.Name, Type: d.Kind.String(), Description: d.Description,
		Builtin: r.Builtin, Consumable: d.Consumable, Dynamic: d.Dynamic, Pools: All(r.Pools, newPool),
	}
}

func newPool(p wire.Pool) Pool {
	hosts := p.Hosts
	if len(hosts) == 0 {
		hosts = []string{"all"}
	}
	return Pool{
		Name: p.Name, Hosts: hosts, Total: Value(p.Use.Total), Reported: Value(p.Use.Reported),
		Used: p.Use.Used.Float(), Available: p.Use.Available.Float(), Outside: Value(p.Use.Outside), Stale: p.Use.Stale,
		Holders: All(p.Holders, newPoolHolder), OutsideHolders: All(p.OutsideHolders, newOutsideHolder), MoreHolders: p.MoreHolders,
	}
}

func newPoolHolder(h sched.PoolHolder) PoolHolder {
	return PoolHolder{
		Job: h.Job.String(), User: h.User, Reserved: h.Reserved.Float(), CheckedOut: Value(h.CheckedOut),
		Charged: h.Charged.Float(), Note: HolderNote(h),
	}
}

func newOutsideHolder(h wire.OutsideHolder) OutsideHolder {
	return OutsideHolder{User: h.User, Host: h.Host, CheckedOut: h.Amount.Float()}
}

// HolderNote says what is unusual about a holder: "not_returned", "unreserved", "suspended", "unused", or nothing.
func HolderNote(h sched.PoolHolder) string {
	switch {
	case h.Overdue:
		return "not_returned"
	case h.CheckedOut.Amount > h.Reserved:
		return "unreserved"
	case h.Suspended:
		return "suspended"
	case h.CheckedOut.IsSet() && h.CheckedOut.Amount < min(h.Reserved, h.Charged):
		return "unused"
	}
	return ""
}
