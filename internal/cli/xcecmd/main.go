package xcecmd

import (
	"context"
	"os"
	"path/filepath"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/lsf"
	"github.com/myxce/xce/internal/cli/usercmd"
)

// Main runs xce, or the LSF command by whose name the program was called, and returns the exit code.
func Main(args []string) int {
	console := usercmd.Console{Name: filepath.Base(args[0]), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if code, ok := lsf.Run(context.Background(), console, args[1:]); ok {
		return code
	}
	return cliutil.Run(context.Background(), app(), args)
}
