package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestManualCoversEveryKeyAndItsExamplesLoad(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range allKeys(reflect.TypeFor[Document]()) {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("the manual lacks %s", key)
		}
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(manual, -1) {
		if c, err := Parse("example", example[1]); err != nil {
			t.Errorf("%v\n%s", err, example[1])
		} else if len(c.Warnings) > 0 {
			t.Errorf("%v\n%s", c.Warnings, example[1])
		}
	}
}

func allKeys(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return allKeys(t.Elem())
	case reflect.Struct:
		keys = keysOf(t)
		for field := range t.Fields() {
			keys = append(keys, allKeys(field.Type)...)
		}
	}
	return keys
}
