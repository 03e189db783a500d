package workermgr_test

import (
	"fmt"
	"log"

	"github.com/myxce/xce/workermgr"
)

// A host that an admin closed stays closed when it comes back with more CPUs.
func Example() {
	table, err := workermgr.New(
		workermgr.Config{Hosts: []workermgr.HostConfig{{Match: "node*"}}},
		workermgr.Options{OnJoin: func(h workermgr.Host, _ workermgr.Handle) {
			fmt.Printf("%s joined with %d slots: %s\n", h.Name, h.Slots, h.Status)
		}},
	)
	if err != nil {
		log.Fatal(err)
	}

	_, connection, err := table.Join(workermgr.Worker{Name: "node1", Attributes: workermgr.Attributes{CPUs: 2}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := table.Control("node1", workermgr.Close, "new CPUs"); err != nil {
		log.Fatal(err)
	}
	table.Disconnect(connection)
	if _, _, err := table.Join(workermgr.Worker{Name: "node1", Attributes: workermgr.Attributes{CPUs: 4}}); err != nil {
		log.Fatal(err)
	}

	_, _, err = table.Join(workermgr.Worker{Name: "laptop"})
	fmt.Println(err)
	// Output:
	// node1 joined with 2 slots: ok
	// node1 joined with 4 slots: closed,closed_by_admin
	// no row of the host configuration matches laptop (type "", model "")
}

func ExampleTable_Restore() {
	table, err := workermgr.New(workermgr.Config{}, workermgr.Options{})
	if err != nil {
		log.Fatal(err)
	}
	stored := workermgr.Record{Name: "node1", Attributes: workermgr.Attributes{CPUs: 8}, Status: workermgr.LockedU}
	host, err := table.Restore(stored)
	fmt.Println(host.Slots, host.Status, err)
	// Output: 8 unavail,locked <nil>
}
