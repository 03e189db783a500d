package agentproto

import (
	"time"

	"github.com/myxce/xce/wire"
)

// Extras is the part of a Start that most jobs lack. All but RequeueCodes need version.Second.
type Extras struct {
	// Shell runs in place of /bin/sh.
	Shell   string
	Rlimits []wire.Rlimit
	// SwapLimit, in bytes, and the others are as in wire.Options.
	SwapLimit                 int64
	ProcessLimit, ThreadLimit int
	WarningSignal             int
	WarningTime               time.Duration
	// OutputDir may hold %J, %I and ~.
	OutputDir string
	// RequeueCodes is only for the job to read. It has blanks between the codes.
	RequeueCodes string
}

// noExtras is never changed.
var noExtras Extras

// Extra returns the Extras, which must not be changed, or empty ones.
func (s *Start) Extra() *Extras {
	if s.Extras == nil {
		return &noExtras
	}
	return s.Extras
}

// ForTask returns the part of e, which may be nil, that holds for a task of the attempt too.
func (e *Extras) ForTask() *Extras {
	if e == nil {
		return nil
	}
	return &Extras{Shell: e.Shell, Rlimits: e.Rlimits}
}

// The reasons for passing a limit of Extras.
const (
	ReasonSwapLimit    = "TERM_SWAP"
	ReasonProcessLimit = "TERM_PROCESSLIMIT"
	ReasonThreadLimit  = "TERM_THREADLIMIT"
)
