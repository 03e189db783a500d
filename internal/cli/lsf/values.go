package lsf

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/wire"
)

// waitOf is the time from submission to the start, or to the end of a job that never started, or to now.
func waitOf(j wire.Job, now time.Time) time.Duration {
	return cmp.Or(j.Started, j.Ended, now).Sub(j.Submitted)
}

func projectOf(j wire.Job) string { return cmp.Or(j.Project, "default") }

// commandOf puts a script on one line, as LSF does.
func commandOf(j wire.Job) string {
	return strings.ReplaceAll(strings.TrimSpace(j.Command), "\n", ";")
}

func expandPattern(path string, j wire.Job) string {
	return strings.NewReplacer("%J", strconv.FormatInt(j.ID, 10), "%I", strconv.Itoa(j.Index)).Replace(path)
}

func seconds(d time.Duration) int { return int(d / time.Second) }

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func positiveSeconds(d time.Duration) string { return positive(seconds(d)) }

func inSeconds(layout string) func(time.Duration) string {
	return func(d time.Duration) string { return fmt.Sprintf(layout, d.Seconds()) }
}

// hms rounds up to a second, as LSF does.
func hms(d time.Duration) string {
	s := seconds(max(d, 0) + time.Second - 1)
	return fmt.Sprintf("%02d:%02d:%02d", s/3600, s/60%60, s%60)
}

func minutes(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", d.Minutes())
}

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%d Mbytes", wholeMegabytes(bytes))
}

func wholeMegabytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }

func head(text string, width int) string {
	runes := []rune(text)
	return string(runes[:min(len(runes), width)])
}

// tail keeps the end of text, and puts a star where it has cut.
func tail(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	return "*" + string(runes[len(runes)-width+1:])
}

// jobName has the index of an array's element, as LSF's names do.
func jobName(job wire.Job) string {
	if job.Index == 0 {
		return job.Name
	}
	return job.Name + "[" + strconv.Itoa(job.Index) + "]"
}

func orDash(text string) string { return cmp.Or(text, "-") }

func shortTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("Jan _2 15:04")
}

// endOfEvent is when the state that began with history[i] gave way to the next, or else now.
func endOfEvent(history []wire.JobEvent, i int, now time.Time) time.Time {
	if i+1 < len(history) {
		return history[i+1].Time
	}
	return now
}
