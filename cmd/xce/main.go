// Command xce submits and manages jobs. Called through a link such as bsub or bjobs, it is that LSF command.
// It turns off two things that the runtime does at start-up, since every submission pays for them.
//
//go:debug decoratemappings=0
//go:debug updatemaxprocs=0
package main

import (
	"os"

	"github.com/myxce/xce/internal/cli/xcecmd"
)

func main() { os.Exit(xcecmd.Main(os.Args)) }
