package logbridge

import (
	"log/slog"
	"strings"
	"testing"
)

func TestRecordsReachAnotherLogger(t *testing.T) {
	var text strings.Builder
	log := New(slog.New(slog.NewTextHandler(&text, nil))).With("host", "h1")
	log.Debug("hidden")
	log.Warn("first", "n", 1)
	log.Error("second")
	New(nil).Error("nowhere")
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	if len(lines) != 2 || !strings.HasSuffix(lines[0], "level=WARN msg=first host=h1 n=1") || !strings.HasSuffix(lines[1], "level=ERROR msg=second host=h1") {
		t.Errorf("the log is %q", lines)
	}
}
