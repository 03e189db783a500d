package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire/client"
)

func peersCommand() *cli.Command {
	return &cli.Command{
		Name:  "peers",
		Usage: "list the cluster's controllers, or remove one",
		Description: `LAG counts the entries of the log that a controller lacks. A new one votes once it has caught up.

Examples:
   xce-controller peers --dir /var/lib/xce
   xce-controller peers --dir /var/lib/xce remove head3:7700`,
		ArgsUsage: "[remove ID|ADDRESS]",
		Flags:     []cli.Flag{cliutil.DirFlag()},
		Action: func(c *cli.Context) error {
			if c.Args().First() == "remove" {
				return onCluster(2, 2, removePeer)(c)
			}
			return onCluster(0, 0, listPeers)(c)
		},
	}
}

func listPeers(c *cli.Context, cluster *client.Client) error {
	peers, err := cluster.Peers(c.Context)
	if err != nil {
		return err
	}
	table := textui.NewTable("ID", "ADDRESS", "ROLE", "VERSION", "LEVEL", "VOTES", "LAG")
	for _, peer := range peers {
		role := "follower"
		if peer.Leader {
			role = "leader"
		} else if peer.Silent || !accepts(c.Context, peer.Address) {
			role = "unreachable"
		}
		level := "-"
		if peer.Level > 0 {
			level = strconv.Itoa(peer.Level)
		}
		votes := "yes"
		if peer.Joining {
			votes = "no"
		}
		lag := "-"
		if peer.Lag >= 0 {
			lag = strconv.Itoa(peer.Lag)
		}
		table.Row(peer.Name, peer.Address, role, cmp.Or(peer.Version, "-"), level, votes, lag)
	}
	if err := table.Write(c.App.Writer); err != nil {
		return err
	}
	info, err := cluster.Cluster(c.Context)
	if err == nil && info.Level < version.Supported {
		fmt.Fprintf(c.App.ErrWriter, "The cluster stays at feature level %d until every controller supports a higher one.\n", max(info.Level, 1))
	}
	return err
}

func accepts(ctx context.Context, address string) bool {
	conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

func removePeer(c *cli.Context, cluster *client.Client) error {
	if err := cluster.RemovePeer(c.Context, c.Args().Get(1)); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.App.Writer, "Controller <%s> is removed.\n", c.Args().Get(1))
	return err
}

func recoverCommand() *cli.Command {
	return &cli.Command{
		Name:  "recover",
		Usage: "make a stopped survivor a cluster of one",
		Description: `For when a majority of the controllers is lost for good. Run it on one survivor only, and start that with serve.

Example:
   xce-controller recover --dir /var/lib/xce`,
		Flags: []cli.Flag{
			cliutil.DirFlag(),
			&cli.BoolFlag{Name: "yes", Usage: "do not ask first", DisableDefaultText: true},
		},
		Action: inDir(0, 0, func(c *cli.Context, dir string) error {
			earlier, err := store.Recover(dir, func(others []store.Peer) error { return confirmRecovery(c, others) })
			if err == nil {
				_, err = fmt.Fprintf(c.App.Writer, "%s is now a cluster of one. Start it with serve. Once it runs well, delete %s.\n", dir, earlier)
			}
			return err
		}),
	}
}

const recoveryWarning = `Warning: this controller may lack the last jobs and changes that the cluster acknowledged.
Those jobs are lost, and are killed if they run. A job whose start it missed may run again.
New job ids move on by 1,000,000. These controllers can return only with empty directories:
`

func confirmRecovery(c *cli.Context, others []store.Peer) error {
	var answering []string
	for _, peer := range others {
		if accepts(c.Context, peer.Address) {
			answering = append(answering, textui.Safe(peer.Address))
		}
	}
	if 2*len(answering) > len(others)+1 {
		return fmt.Errorf("nothing is changed: a majority still answers (%s), and may have later jobs; start this controller with serve, or stop them first",
			strings.Join(answering, ", "))
	}
	fmt.Fprint(c.App.ErrWriter, recoveryWarning)
	for _, peer := range others {
		fmt.Fprintf(c.App.ErrWriter, "  %s\n", textui.Safe(peer.Address))
	}
	if c.Bool("yes") {
		return nil
	}
	if !textui.IsTerminal(os.Stdin) {
		return errors.New("nothing is changed: give --yes to go on")
	}
	fmt.Fprint(c.App.ErrWriter, "Type yes to go on: ")
	// The program catches Ctrl-C, so the read must not be what it waits for.
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // what is cut short is no "yes"
		typed <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-typed:
		if answer == "yes" {
			return nil
		}
	case <-c.Done():
	}
	return errors.New("nothing is changed")
}
