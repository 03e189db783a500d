package lsf

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func listJobs(c *call) error {
	if c.options.has("env", "script") {
		return c.printEnvOrScript()
	}
	if c.options.has("p0", "p1", "p2", "p3", "psum") { // the digits are levels of detail, of which there is one
		c.options["p"] = ""
	}
	if slices.Equal(c.args, []string{"0"}) {
		c.args = nil
	}
	format, err := jobListing.askedFormat(c)
	if err != nil {
		return err
	}
	if format != nil && (c.options.has("hms") || strings.EqualFold(os.Getenv("LSB_HMS_TIME_FORMAT"), "y")) {
		format.useHMS()
	}
	s, err := c.selection(c.args)
	if err != nil {
		return err
	}
	s.filter.Ended = c.options.has("a", "A")
	if !s.filter.Ended {
		s.filter.States = c.options.statesAsked(wire.Done, wire.Exited)
	}
	if len(c.args) == 0 && !c.options.has("A") {
		s.filter.EndedSince = time.Now().Add(-s.cluster.CleanPeriod)
	}
	s.filter.Forecast = format.has(forecastFields...)
	s.filter.History = format.has(historyFields...) || c.options.has("WL", "WF", "WP")
	switch {
	case c.options.has("sum"):
		return c.printSlotsByState(s)
	case c.options.has("psum"):
		return c.printJobsByReason(s)
	}
	listed, missing, err := c.printJobs(s, format)
	if err != nil {
		return err
	}
	if !c.options.has("json") {
		c.complainOfMissing(missing)
		if listed+len(missing) == 0 {
			c.complainf("%s", c.nothingFound())
		}
	}
	// Pollers discard a listing that comes with a failure, so one unknown id among others is none.
	strict := strings.EqualFold(os.Getenv("LSB_BJOBS_CONSISTENT_EXIT_CODE"), "y")
	if listed == 0 && len(missing) > 0 || strict && (listed == 0 || len(missing) > 0) {
		return failed
	}
	return nil
}

// printJobs prints each job as it arrives, where the form allows, since there may be millions.
func (c *call) printJobs(s selection, format *format[*jobRow]) (listed int, missing []sched.JobRef, err error) {
	switch {
	case c.options.has("json"):
		return c.printJobRecords(s, format)
	case c.options.has("A"):
		return c.printArraySummaries(s)
	}
	missing, err = c.eachRow(s, format, func(job *jobRow) {
		header := listed == 0 && !c.options.has("noheader")
		switch {
		case c.options.has("l", "UF"):
			c.startLongForm(listed)
			c.printJobDetails(job.Job)
		case format == nil || c.options.has("W", "WL", "WF", "WP"):
			c.printJobRow(job, header)
		case header:
			format.printHeader(c)
			fallthrough
		default:
			format.printRow(c, job)
		}
		listed++
	})
	return listed, missing, err
}

// printJobRecords prints JSON, in which an unknown id is a record with an ERROR.
func (c *call) printJobRecords(s selection, format *format[*jobRow]) (listed int, missing []sched.JobRef, err error) {
	records := []record{}
	missing, err = c.eachRow(s, format, func(job *jobRow) { records = append(records, format.record(job)) })
	if err != nil {
		return 0, nil, err
	}
	listed = len(records)
	for _, ref := range missing {
		records = append(records, record{"JOBID": ref.String(), "ERROR": notFound(ref)})
	}
	return listed, missing, format.printJSON(c, records)
}

// eachRow visits the selected jobs, each with what the format needs.
func (c *call) eachRow(s selection, format *format[*jobRow], visit func(*jobRow)) (missing []sched.JobRef, err error) {
	var private privateParts
	showsPrivate := format.has(privateFields...)
	missing, err = c.each(s, func(job wire.Job) {
		row := newJobRow(job)
		if showsPrivate {
			row.private = private.of(c, job)
		}
		visit(row)
	})
	return missing, cmp.Or(err, private.err)
}

func (c *call) nothingFound() string {
	switch {
	case c.options.has("J"):
		return "Job <" + c.options["J"] + "> is not found"
	case c.options.has("A"):
		return "No job array found"
	case c.options.has("a"):
		return "No job found"
	case c.options.has("d"):
		return "No recently finished job found"
	case c.options.has("p"):
		return "No pending job found"
	case c.options.has("r"):
		return "No running job found"
	case c.options.has("s"):
		return "No suspended job found"
	}
	return "No unfinished job found"
}
