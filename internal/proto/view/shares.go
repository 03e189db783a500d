package view

import (
	"strings"

	"github.com/myxce/xce/sched"
)

// ShareTree is one tree of fair share.
type ShareTree struct {
	Queues        []string      `json:"queues"`
	CPUTimeFactor float64       `json:"cpu_time_factor"`
	RunTimeFactor float64       `json:"run_time_factor"`
	RunJobFactor  float64       `json:"run_job_factor"`
	History       float64       `json:"history_s"`
	Holders       []ShareHolder `json:"holders"`
}

// ShareHolder is a user or a group in a tree.
type ShareHolder struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Group  bool   `json:"group"`
	Shares int    `json:"shares"`
	// Entitled is its part of the whole if all the holders listed had jobs waiting, and Held its part of the slots held.
	Entitled float64 `json:"entitled"`
	Held     float64 `json:"held"`
	Priority float64 `json:"priority"`
	Slots    int     `json:"slots"`
	Pending  int     `json:"pending"`
	CPUTime  float64 `json:"cpu_time_s"`
	RunTime  float64 `json:"run_time_s"`
}

// NewShareTree works out each holder's part of the whole.
func NewShareTree(tree sched.ShareTree) ShareTree {
	parentOf := func(h sched.ShareHolder) string { return strings.Join(h.Path[:len(h.Path)-1], "/") }
	siblingShares, slots := map[string]int{}, 0
	for _, h := range tree.Holders {
		siblingShares[parentOf(h)] += h.Shares
		if len(h.Path) == 1 {
			slots += h.Slots
		}
	}
	// entitled has the part of the latest holder at each depth, which is the parent of those that follow.
	entitled := []float64{1}
	holders := All(tree.Holders, func(h sched.ShareHolder) ShareHolder {
		depth := len(h.Path)
		entitled = append(entitled[:depth], entitled[depth-1]*float64(h.Shares)/float64(siblingShares[parentOf(h)]))
		return ShareHolder{
			Name: h.Path[depth-1], Path: strings.Join(h.Path, "/"), Group: h.Group, Shares: h.Shares,
			Entitled: entitled[depth], Held: float64(h.Slots) / float64(max(slots, 1)), Priority: h.Priority,
			Slots: h.Slots, Pending: h.Pending, CPUTime: h.CPUTime.Seconds(), RunTime: h.RunTime.Seconds(),
		}
	})
	f := tree.Factors
	return ShareTree{
		Queues: tree.Queues, CPUTimeFactor: f.CPUTime.Float(), RunTimeFactor: f.RunTime.Float(), RunJobFactor: f.RunJob.Float(),
		History: f.History.Seconds(), Holders: holders,
	}
}
