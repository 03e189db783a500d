package apiserver

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/myxce/xce/wire"
)

type eventStream struct{ *bufio.Scanner }

// subscribe returns once the stream is ready.
func subscribe(t *testing.T, base string) eventStream {
	t.Helper()
	response, err := http.Get(base + "/api/v1/events")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	stream := eventStream{bufio.NewScanner(response.Body)}
	if name, _ := stream.next(); name != "ready" || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("the stream starts with %q: %+v", name, response)
	}
	return stream
}

// next skips pings. The name is empty at the end of the stream.
func (s eventStream) next() (name, data string) {
	for s.Scan() {
		switch field, value, _ := strings.Cut(s.Text(), ": "); {
		case field == "event":
			name = value
		case field == "data" && name != "ping":
			return name, value
		}
	}
	return "", ""
}

func TestEventsKeepToTheDescription(t *testing.T) {
	schemas := description(t).Components.Schemas
	cluster := newFakeCluster(1, 1)
	base := serve(t, cluster, Options{})
	stream := subscribe(t, base)
	job := cluster.jobs[0]
	job.Name = "two\n\nevent: lines"
	for _, c := range []struct {
		event              wire.Event
		name, schema, text string
	}{
		{wire.Event{Job: &job}, "job", "Job", `"name":"two\n\nevent: lines"`},
		{wire.Event{Host: &cluster.hosts[0]}, "host", "Host", `"resources":{"bigmem":true,"rack":"r1","ut":0.5}`},
		{wire.Event{Host: &cluster.hosts[0], HostRemoved: true}, "host_removed", "Host", `"name":"node1"`},
	} {
		cluster.events <- c.event
		name, data := stream.next()
		if name != c.name || !strings.Contains(data, c.text) || strings.Contains(data, secretCommand) {
			t.Errorf("got %s %s, want %s with %s", name, data, c.name, c.text)
		}
		validate(t, schemas[c.schema], data)
	}

	cluster.events <- wire.Event{}
	if name, _ := stream.next(); name != "" {
		t.Errorf("after events were missed, the stream goes on with %q", name)
	}
	stream = subscribe(t, base)
	cluster.events <- wire.Event{Job: &job}
	if name, _ := stream.next(); name != "job" {
		t.Errorf("a new stream has %q", name)
	}
}

func TestSlowReaderIsDroppedAndOthersGoOn(t *testing.T) {
	cluster := newFakeCluster(0, 1)
	base := serve(t, cluster, Options{})
	slow, quick := subscribe(t, base), subscribe(t, base)

	// This is far more than the backlog and the socket's buffers hold together.
	const batch, events = 1024, 4 * readerBacklog
	for range events / batch {
		for range batch {
			cluster.events <- wire.Event{Job: &cluster.jobs[0]}
		}
		for range batch {
			if name, _ := quick.next(); name != "job" {
				t.Fatal("the quick reader was dropped")
			}
		}
	}
	for received := 1; ; received++ {
		if name, _ := slow.next(); name == "" {
			break
		} else if received == events {
			t.Fatal("every event was kept for the slow reader")
		}
	}
}
