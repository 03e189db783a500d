package worker

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/textui/logbridge"
)

func initSupervisor() { supervisor.Init() }

func run(ctx context.Context, o Options) error {
	join := agent.SplitAddresses(o.Join)
	socket, err := agent.ParseAddresses(join)
	if err != nil {
		return err
	}
	if o.Dir == "" && socket == "" {
		return errors.New("a worker that joins over TCP needs a Dir")
	}
	mode, err := contain.ParseMode(cmp.Or(o.Containment, string(contain.Auto)))
	if err != nil {
		return err
	}
	if o.Executor != nil && o.Containment != "" {
		return errors.New("a worker with an Executor has no use for Containment")
	}
	options := agent.Options{
		// A worker on the controller's machine keeps its state beside the controller's, so clusters never mix.
		Dir:  cmp.Or(o.Dir, filepath.Dir(socket)),
		Name: o.Name, Join: join, Token: o.Token, Containment: mode, KillOnExit: o.KillOnExit, Logger: logbridge.New(o.Logger),
	}
	if o.Executor != nil {
		lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
		defer end()
		options.Executor = &adapter{executor: o.Executor, log: options.Logger, lifetime: lifetime}
	}
	return agent.Run(ctx, options)
}
