package version

// Level is a feature level: what a program can store, send and understand. Each level includes those below it.
//
// A cluster's log holds the level that its controllers all support, and nothing that needs more is written to it.
// A worker states its level as it joins, and gets no job that needs more.
type Level int

// The levels. A program that states none has the first.
const (
	First Level = 1
	// Second is described in docs/upgrading.md.
	Second Level = 2
)

// Supported is the level of this build. It is untyped, so that no schema pins it.
const Supported = 2

// OrFirst returns the level that l stands for in a message or record, where the first release left it out.
func (l Level) OrFirst() Level { return max(l, First) }
