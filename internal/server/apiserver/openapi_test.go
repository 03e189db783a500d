package apiserver

import (
	"encoding/json"
	"maps"
	"mime"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
)

// description loads openapi.yaml, made strict: a field that it does not describe fails validation.
func description(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, schema := range doc.Components.Schemas {
		forbidOtherFields(schema.Value)
	}
	return doc
}

func forbidOtherFields(s *openapi3.Schema) {
	if s.Items != nil {
		forbidOtherFields(s.Items.Value)
	}
	for _, property := range s.Properties {
		s.AdditionalProperties.Has = new(false)
		forbidOtherFields(property.Value)
	}
}

func validate(t *testing.T, schema *openapi3.SchemaRef, body string) {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Fatalf("%v: %s", err, body)
	}
	if err := schema.Value.VisitJSON(value); err != nil {
		t.Error(err)
	}
}

// checkAnswer fetches target and holds the answer to the description of path.
func checkAnswer(t *testing.T, doc *openapi3.T, base, path, target string, status int) {
	t.Helper()
	response, body := get(t, base+target)
	if response.StatusCode != status || strings.Contains(body, secretCommand) {
		t.Fatalf("%s: status %d, want %d: %.500s", target, response.StatusCode, status, body)
	}
	responses := doc.Paths.Value(path).Get.Responses
	described := responses.Status(status)
	if described == nil {
		described = responses.Default()
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if content := described.Value.Content[kind]; content == nil {
		t.Errorf("%s: the content type %q is not described", target, kind)
	} else if kind == "application/json" {
		validate(t, content.Schema, body)
	}
}

func TestServerKeepsToItsDescription(t *testing.T) {
	doc := description(t)
	served := slices.Sorted(maps.Keys(newAPI(t.Context(), nil, nil).handlers()))
	if d := cmp.Diff(slices.Sorted(maps.Keys(doc.Paths.Map())), served); d != "" {
		t.Errorf("routes (-described +served):\n%s", d)
	}

	for _, cluster := range []*fakeCluster{newFakeCluster(0, 0), newFakeCluster(20, 20)} {
		base := serve(t, cluster, Options{})
		for _, path := range served {
			if path != "/api/v1/events" && !strings.Contains(path, "{") {
				checkAnswer(t, doc, base, path, path, 200)
			}
		}
	}

	base := serve(t, newFakeCluster(20, 20), Options{})
	for id, status := range map[string]int{"1": 200, "2": 200, "5": 200, "99": 404, "2[3]": 404, "two": 400, "0": 400} {
		checkAnswer(t, doc, base, "/api/v1/jobs/{id}", "/api/v1/jobs/"+url.PathEscape(id), status)
	}
	for _, section := range []string{"/api/v1/hosts/", "/api/v1/pools/"} {
		checkAnswer(t, doc, base, section+"{name}", section+"nothing", 404)
	}
	checkAnswer(t, doc, base, "/api/v1/hosts/{name}", "/api/v1/hosts/node1", 200)
	samples := map[string]string{
		"state": "RUN,EXIT", "all": "true", "by": "project,month", "since": "7d", "until": "2030-01", "status": "ok,unavail", "period": "24h",
	}
	for path, item := range doc.Paths.Map() {
		for _, p := range item.Get.Parameters {
			if name := p.Value.Name; p.Value.In == "query" {
				sample := max(samples[name], "1")
				if name == "sort" {
					sample = p.Value.Schema.Value.Default.(string)
				}
				checkAnswer(t, doc, base, path, strings.Replace(path, "{name}", "vcs", 1)+"?"+name+"="+sample, 200)
			}
		}
	}
}
