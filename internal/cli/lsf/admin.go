package lsf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// subcommand takes the first argument. Options -v and -f, which ask for detail and for no questions, always hold.
func (c *call) subcommand() string {
	if len(c.args) == 0 {
		return ""
	}
	name := c.args[0]
	c.args = c.args[1:]
	return name
}

func administerBatch(c *call) error {
	switch name := c.subcommand(); name {
	case "hclose":
		return c.controlHosts(wire.CloseHost, "Close")
	case "hopen":
		return c.controlHosts(wire.OpenHost, "Open")
	case "qclose":
		return c.controlQueues(wire.CloseQueue, "closed")
	case "qopen":
		return c.controlQueues(wire.OpenQueue, "opened")
	case "qinact":
		return c.controlQueues(wire.InactivateQueue, "inactivated")
	case "qact":
		return c.controlQueues(wire.ActivateQueue, "activated")
	default:
		return c.administer(name, "MBD")
	}
}

func administerBase(c *call) error {
	switch name := c.subcommand(); name {
	case "limlock":
		return c.controlHosts(wire.LockHost, "Lock")
	case "limunlock":
		return c.controlHosts(wire.UnlockHost, "Unlock")
	default:
		return c.administer(name, "LIM")
	}
}

// administer runs the subcommands that badmin and lsadmin share.
func (c *call) administer(name, daemon string) error {
	switch name {
	case "reconfig", "mbdrestart":
		if err := c.connect(); err != nil {
			return err
		}
		return Reload(c.ctx, c.Console, c.cluster)
	case "showconf":
		info, err := c.clusterInfo()
		if err != nil {
			return err
		}
		c.printf("%s configuration at %s", daemon, time.Now().Format(time.ANSIC))
		c.printParameters(clusterSettings(info, c.confDir()))
		return nil
	case "ckconfig":
		return errors.New("ckconfig is not supported: run xce-controller check --config FILE")
	case "":
		return usagef("expected a subcommand")
	}
	return usagef("the subcommand %q is not supported", name)
}

// controlHosts changes the named hosts and groups, or else this host.
func (c *call) controlHosts(verb wire.HostVerb, label string) error {
	names := c.args
	if len(names) == 0 {
		name, err := os.Hostname()
		if err != nil {
			return err
		}
		names = []string{name}
	}
	hosts, failure := c.namedHosts(names)
	for _, h := range hosts {
		if err := c.cluster.ControlHost(c.ctx, verb, h.Name, c.options["C"]); err != nil {
			c.complainf("%s <%s> failed: %v", label, h.Name, err)
			failure = failed
		} else {
			c.printf("%s <%s> ...... done", label, h.Name)
		}
	}
	return failure
}

// controlQueues changes the named queues, or else the default one.
func (c *call) controlQueues(verb wire.QueueVerb, result string) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	if len(c.args) == 0 {
		c.args = []string{info.DefaultQueue}
	}
	if c.options.has("C") {
		c.Warn("-C is ignored: a queue keeps no comment")
	}
	queues, failure := c.namedQueues()
	for _, q := range queues {
		if err := c.cluster.ControlQueue(c.ctx, verb, q.Queue.Name); err != nil {
			c.complainf("Queue <%s>: %v", q.Queue.Name, err)
			failure = failed
		} else {
			c.printf("Queue <%s> is %s", q.Queue.Name, result)
		}
	}
	return failure
}

// Reload has the controller apply its configuration file again, and warns if that makes Link's files untrue.
func Reload(ctx context.Context, console usercmd.Console, cluster *client.Client) error {
	before, err := cluster.Cluster(ctx)
	if err != nil {
		return err
	}
	warnings, err := cluster.Reload(ctx)
	if err != nil {
		return err
	}
	console.Warn(warnings...)
	if after, err := cluster.Cluster(ctx); err == nil && !slices.Equal(clientFiles(before, ""), clientFiles(after, "")) {
		console.Warn("a setting that LSF's clients read has changed: if you use them, run xce link again")
	}
	_, err = fmt.Fprintln(console.Stdout, "The configuration is reloaded.")
	return err
}
