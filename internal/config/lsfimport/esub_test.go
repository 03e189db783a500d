package lsfimport

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestEsubIsOnWhereTheSiteHasScripts(t *testing.T) {
	t.Setenv("LSF_SERVERDIR", "")
	for _, c := range []struct{ conf, script, want, note string }{
		{"LSF_SERVERDIR=ROOT/etc\nLSB_ESUB_METHOD=\"a b\"", "esub.a", "etc [a b]", "has no esub.b"},
		{"LSF_SERVERDIR=ROOT/etc", "esub", "etc []", "will run on the controller"},
		{"LSB_ESUB_METHOD=a", "esub.a", "esub [a]", "LSF_SERVERDIR is not known"},
		{"LSF_SERVERDIR=ROOT/etc", "eauth", ". []", "there is no lsb.queues"},
		{"LSF_SERVERDIR=ROOT/gone", "eauth", ". []", "cannot be read here"},
	} {
		cfg, notes := importFiles(t, map[string]string{"lsf.conf": c.conf, "../etc/" + c.script: ""})
		if got := fmt.Sprint(filepath.Base(cfg.Esub.Dir), " ", cfg.Esub.Mandatory); got != c.want {
			t.Errorf("%s gives %s, want %s", c.conf, got, c.want)
		}
		noteWith(t, notes, c.note)
	}
}
