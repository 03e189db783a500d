package compat

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"path"
	"testing"
)

//go:embed testdata/*/fixtures.zip
var archives embed.FS

// fixtures are the files that one release wrote.
type fixtures struct {
	fs.FS
	t *testing.T
}

func openFixtures(t *testing.T, release string) fixtures {
	t.Helper()
	data, err := archives.ReadFile(path.Join("testdata", release, "fixtures.zip"))
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	return fixtures{files, t}
}

func (f fixtures) read(name string) []byte {
	f.t.Helper()
	data, err := fs.ReadFile(f, name)
	must(f.t, err)
	return data
}

// check fails the test unless today's tree has all of the one that the release described in a file.
func (f fixtures) check(name string, today Tree) {
	f.t.Helper()
	var released Tree
	must(f.t, json.Unmarshal(f.read(name), &released))
	checkSame(f.t, name, released, today)
}

func checkSame(t *testing.T, what string, released, today Tree) {
	t.Helper()
	for _, difference := range Differences(released, today) {
		t.Errorf("%s: %s", what, difference)
	}
}

// samples returns messages of one kind, which between them set each field and arm, each to a value of its own.
func (f fixtures) samples(kind string) (messages [][]byte) {
	f.t.Helper()
	must(f.t, json.Unmarshal(f.read("samples/"+kind+".messages.json"), &messages))
	return messages
}

// CheckSamples fails the test unless decode finds in each release's samples what that release put there.
// kind is the name that the fixtures have for the message, such as "store.Request".
func CheckSamples[T any](t *testing.T, kind string, decode func([]byte) (T, error)) {
	t.Helper()
	releases, err := archives.ReadDir("testdata")
	must(t, err)
	for _, release := range releases {
		f := openFixtures(t, release.Name())
		var values []T
		for _, message := range f.samples(kind) {
			value, err := decode(message)
			must(t, err)
			values = append(values, value)
		}
		f.check("samples/"+kind+".json", Describe(values))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
