package resreq_test

import (
	"fmt"
	"log"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
)

type host resmgr.Values

func (h host) Value(i resmgr.Index) resmgr.Value { return resmgr.Values(h).Get(i) }

func Example() {
	catalog, err := resmgr.NewCatalog(resmgr.Definition{Name: "rack", Kind: resmgr.KindString})
	if err != nil {
		log.Fatal(err)
	}
	requirement, err := resreq.Parse("select[mem > 4GB && rack == r1]", "span[hosts=1]")
	if err != nil {
		log.Fatal(err)
	}
	conditions, err := requirement.Bind(catalog)
	if err != nil {
		log.Fatal(err)
	}

	var values resmgr.Values
	catalog.Resolve(&values, []resmgr.NameValue{
		{Name: "mem", Value: resmgr.Int(2000)},
		{Name: "rack", Value: resmgr.String("r1")},
	})
	for _, c := range conditions {
		fmt.Println(c, c.Holds(host(values)))
	}
	// Output:
	// mem>4096MB false
	// rack==r1 true
}

func ExampleMerge() {
	queue, _ := resreq.Parse("select[linux] rusage[mem=200:lic=1]")
	job, _ := resreq.Parse("rusage[mem=100]")
	fmt.Println(resreq.Merge(queue, job))
	// Output: select[linux] rusage[mem=100MB:lic=1]
}

func ExampleSyntaxError() {
	_, err := resreq.Parse("select[cs & linux]")
	fmt.Println(err)
	// Output: requirement "select[cs & linux]", column 11: & is not an operator: did you mean &&?
}
