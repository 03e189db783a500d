package resmgr_test

import (
	"fmt"
	"log"

	"github.com/myxce/xce/resmgr"
)

// Values pass between two catalogues that number their resources differently.
func Example() {
	gpu := resmgr.Definition{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true}
	rack := resmgr.Definition{Name: "rack", Kind: resmgr.KindString}
	sender, err := resmgr.NewCatalog(rack, gpu)
	if err != nil {
		log.Fatal(err)
	}
	receiver, err := resmgr.NewCatalog(gpu)
	if err != nil {
		log.Fatal(err)
	}

	list := sender.Collect(resmgr.Values{resmgr.String("r1"), resmgr.Int(4)})
	var values resmgr.Values
	skipped := receiver.Resolve(&values, list)

	i, _ := receiver.Lookup("gpu")
	fmt.Println(list)
	fmt.Println(values.Get(i), skipped)
	// Output:
	// [{gpu 4} {rack r1}]
	// 4 [unknown resource "rack"]
}

func ExampleParseAmount() {
	a, err := resmgr.ParseAmount("0.1")
	fmt.Println(a+a+a, err)
	// Output: 0.3 <nil>
}

func ExampleDefinition_Exceeds() {
	mem, _ := resmgr.Builtin("mem")
	r1m, _ := resmgr.Builtin("r1m")
	fmt.Println(mem.Exceeds(resmgr.Int(5), resmgr.Int(10)), r1m.Exceeds(resmgr.Int(5), resmgr.Int(10)))
	// Output: true false
}
