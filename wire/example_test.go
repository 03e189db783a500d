package wire_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

func ExampleHostChange() {
	change := wire.HostChange(workermgr.Host{
		Record: workermgr.Record{Name: "h1", Status: workermgr.Closed | workermgr.Unavail, Comment: "new disks"},
		Slots:  8,
		Values: []resmgr.NameValue{{Name: "gpu", Value: resmgr.Int(4)}},
	})
	fmt.Println(change.Name, change.Slots, change.Values)
	fmt.Println("down:", change.Down, "locked:", change.Locked, "closed:", change.Closed, change.Comment)
	// Output:
	// h1 8 [{gpu 4}]
	// down: true locked: false closed: true new disks
}

func ExampleReadFrame() {
	var connection bytes.Buffer
	if err := wire.WriteFrame(&connection, []byte("hello")); err != nil {
		log.Fatal(err)
	}
	payload, err := wire.ReadFrame(&connection, 1024)
	fmt.Println(string(payload), err)
	// Output: hello <nil>
}
