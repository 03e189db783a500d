// Command xce submits and manages jobs. Called through a link such as bsub or bjobs, it is that LSF command.
package main

import (
	"os"

	"github.com/myxce/xce/internal/xcecmd"
)

func main() { os.Exit(xcecmd.Main(os.Args)) }
