package clustertest

import (
	"fmt"
	"os"
	"sync/atomic"
)

var addressesGiven atomic.Int32

// OwnAddress returns any port at a loopback address of the caller's own. No other test can take that port while
// the program that has it is restarted.
func OwnAddress() string {
	pid := os.Getpid()
	return fmt.Sprintf("127.%d.%d.%d:0", 1+pid>>8%254, pid%256, 1+addressesGiven.Add(1)%254)
}
