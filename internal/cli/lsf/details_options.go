package lsf

import (
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// optionClauses continues the long form's line about the submission.
func optionClauses(o *wire.Options) (text string) {
	if o == nil {
		return ""
	}
	var ahead string
	if o.WarningTime > 0 {
		ahead = minutes(o.WarningTime) + " min"
	}
	named := clauses("Output Directory", o.OutputDir, "Mail", o.MailTo, "Requeue Exit Code", o.RequeueCodes,
		"Warning Action", textui.SignalName(o.WarningSignal), "Action Warning Time", ahead)
	for _, clause := range []struct {
		text    string
		applies bool
	}{
		{named, named != ""}, {"Notify when job begins", o.MailAtStart}, {"Notify when job ends", o.MailAtEnd},
		{"Notify when job exits", o.MailAtExit}, {"Shell limits passed on", len(o.ShellLimits) > 0},
	} {
		if clause.applies {
			text += ", " + clause.text
		}
	}
	return text
}

func (c *call) printOptionLimits(o *wire.Options) {
	if o.RunEstimate > 0 {
		c.printSection("RUNTIME", minutes(o.RunEstimate)+" min")
	}
	c.printSection("FILELIMIT", o.FileLimit)
	c.printSection("DATALIMIT", o.DataLimit)
	c.printSection("STACKLIMIT", o.StackLimit)
	c.printSection("CORELIMIT", o.CoreLimit)
	c.printSection("SWAPLIMIT", o.SwapLimit)
	c.printSection("PROCESSLIMIT", positive(o.ProcessLimit))
	c.printSection("THREADLIMIT", positive(o.ThreadLimit))
}
