package lsfimport

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/myxce/xce/internal/config"
)

func TestSettingsOfAllJobs(t *testing.T) {
	text, _, err := importFS(fstest.MapFS{
		"lsf.conf":   {Data: []byte("LSB_MAILPROG=/opt/mail\nLSB_MAILTO=!U@example.org\nLSB_JOB_REPORT_MAIL=N\n")},
		"lsb.params": {Data: []byte("Begin Parameters\nJOB_DEP_LAST_SUB=1\nEnd Parameters\n")},
		"lsb.queues": {Data: []byte("Begin Queue\nQUEUE_NAME=q\nJOB_WARNING_ACTION=URG\nJOB_ACTION_WARNING_TIME=2\nEnd Queue\n")},
	}, "conf")
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Parse("", text)
	if err != nil {
		t.Fatal(err)
	}
	want := config.JobSettings{NoReport: true, NewestOfName: true, Mail: config.Mail{Command: "/opt/mail", To: "!U@example.org", From: "xce"}}
	if c.Jobs != want || c.Queues["q"].Warning != (config.Warning{Signal: 23, Time: 2 * time.Minute}) {
		t.Errorf("got\n%s", text)
	}
}
