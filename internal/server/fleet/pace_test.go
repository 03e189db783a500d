package fleet

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/config"
)

func TestALargeFarmIsSpokenToLessOften(t *testing.T) {
	const s = time.Second
	for _, row := range []struct {
		yaml            string
		hosts           int
		interval, quiet time.Duration
	}{
		{"", 0, s, s},
		{"", 1000, s, s},
		{"", 2501, 3 * s, 2 * s},
		{"", 10_000, 10 * s, 4 * s},
		{"", 100_000, 10 * s, 5 * s},
		{"load_interval: 1s", 10_000, s, 4 * s},
		{"host_timeout: 1500ms", 10, s / 2, s},
		{"host_timeout: 3s", 10_000, s, s},
		{"host_timeout: 15s", 10_000, 5 * s, 2 * s},
	} {
		settings, err := config.Parse("xce.yaml", []byte(row.yaml))
		if err != nil {
			t.Fatal(err)
		}
		f := &Fleet{opts: Options{Config: func() *config.Config { return settings }}, mostHosts: row.hosts}
		if interval, quiet := f.loadInterval(), f.quiet(); interval != row.interval || quiet != row.quiet {
			t.Errorf("%+v: the interval is %s and the quiet %s", row, interval, quiet)
		}
		if row.quiet > s && f.searchTime() > settings.HostTimeout*2/3 {
			t.Errorf("%+v: a search of %s leaves too little of host_timeout", row, f.searchTime())
		}
		if row.quiet >= 4*s && f.isOver(&contest{since: time.Now().Add(-f.searchTime() / 3)}) {
			t.Errorf("%+v: a clone takes the name while its twin searches", row)
		}
	}
}
