// Package recording stores scheduling rounds on disk, and reads them back.
//
// A recording is a folder of segments. Each segment starts with a checkpoint, so it replays alone, and goes on
// with rounds, numbered from 1 across segments and restarts. A [Writer] is the recorder of a live scheduler.
// A [Reader] streams a folder or one segment, even while it is being written.
//
// A recording holds what the scheduler saw: names of jobs, users and hosts, but no command, script or environment.
package recording
