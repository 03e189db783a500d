package main

import (
	"cmp"
	"context"
	"net"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/sched/controller"
	"github.com/myxce/xce/workermgr"
	"github.com/myxce/xce/workermgr/worker"
)

func configFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "config", Usage: usage, TakesFile: true}
}

func nameFlag() cli.Flag {
	return &cli.StringFlag{Name: "name", Usage: "the host `NAME` of the controller's own worker", DefaultText: "this machine's"}
}

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "run a cluster's controller until it is stopped",
		Description: `Users reach it through DIR/xce.sock. Nothing listens on TCP unless a flag asks for it.
Jobs go on running while the controller is stopped.

Examples:
   xce-controller serve --http localhost:7780
   xce-controller serve --config /etc/xce/xce.yaml --dir /var/lib/xce --listen :7700 --no-worker
   xce-controller serve --dir /var/lib/xce --listen :7700 --join head1:7700 --token TOKEN`,
		Flags: []cli.Flag{
			configFlag("the configuration `FILE`; without one, the configuration last in force stays"),
			cliutil.DirFlag(),
			&cli.BoolFlag{Name: "no-worker", Usage: "run no jobs on this machine", DisableDefaultText: true},
			nameFlag(),
			&cli.StringFlag{Name: "listen", Usage: "accept workers and controllers at `ADDR`, such as :7700, over mutual TLS"},
			&cli.StringFlag{Name: "advertise", Usage: "the `HOST:PORT` at which other machines reach --listen", DefaultText: "that of --listen"},
			&cli.StringFlag{Name: "join", Usage: "become a further controller of the cluster at `HOST:PORT[,HOST:PORT...]`"},
			&cli.StringFlag{Name: "token", Usage: "the `TOKEN` for --join, from token --controller; needed once", EnvVars: []string{"XCE_TOKEN"}},
			&cli.StringFlag{Name: "http", Usage: "serve the API and the dashboard at `ADDR`, such as localhost:7780"},
			&cli.StringFlag{Name: "http-cert", Usage: "the TLS certificate `FILE` for --http; required off loopback", TakesFile: true},
			&cli.StringFlag{Name: "http-key", Usage: "the `FILE` with that certificate's key", TakesFile: true},
			&cli.StringFlag{Name: "http-token-file", Usage: "a `FILE` with the token that readers must show; required off loopback", TakesFile: true},
			&cli.BoolFlag{Name: "verbose", Usage: "also log what only helps debugging", DisableDefaultText: true},
		},
		Action: serveAction,
	}
}

func serveAction(c *cli.Context) error {
	options, err := serveOptions(c)
	if err != nil {
		return err
	}
	if !c.Bool("no-worker") {
		name, err := workerName(c)
		if err != nil {
			return err
		}
		options.Ready = func(ctx context.Context) {
			// A head node that the configuration does not admit as a host is still a controller.
			if err := worker.Run(ctx, worker.Options{Name: name, Join: options.Dir, Logger: options.Logger}); err != nil {
				options.Logger.Error("serving without a worker of its own", "worker", name, "error", err)
			}
		}
	}
	defer paceCollector()()
	return controller.Run(c.Context, options)
}

func serveOptions(c *cli.Context) (options controller.Options, err error) {
	join := strings.FieldsFunc(c.String("join"), func(r rune) bool { return r == ',' || r == ' ' })
	err = cmp.Or(
		cliutil.Args(c, 0, 0),
		needs(c, "listen", "advertise", "join"), needs(c, "http", "http-cert", "http-key", "http-token-file"),
		checkAddresses("listen", c.String("listen")), checkAddresses("advertise", c.String("advertise")), checkAddresses("join", join...),
	)
	if err != nil {
		return options, err
	}
	level := slog.LevelInfo
	if c.Bool("verbose") {
		level = slog.LevelDebug
	}
	options = controller.Options{
		ConfigFile: c.String("config"), Logger: newLogger(c, level),
		Listen: c.String("listen"), Advertise: c.String("advertise"), Join: c.String("join"), Token: c.String("token"),
		HTTP: controller.HTTP{
			Addr: c.String("http"), CertFile: c.String("http-cert"), KeyFile: c.String("http-key"), TokenFile: c.String("http-token-file"),
		},
	}
	if c.IsSet("config") && options.ConfigFile == "" {
		options.Config = "{}" // the defaults, in place of what is stored
	}
	options.Dir, err = cliutil.Dir(c)
	return options, err
}

// needs checks that none of flags is given without base.
func needs(c *cli.Context, base string, flags ...string) error {
	for _, flag := range flags {
		if c.IsSet(flag) && !c.IsSet(base) {
			return cliutil.Usagef("--%s needs --%s", flag, base)
		}
	}
	return nil
}

func checkAddresses(flag string, addresses ...string) error {
	for _, address := range addresses {
		if _, port, _ := net.SplitHostPort(address); address != "" && port == "" {
			return cliutil.Usagef("--%s: %q is not HOST:PORT, such as head1:7700", flag, address)
		}
	}
	return nil
}

func workerName(c *cli.Context) (string, error) {
	name := c.String("name")
	if name == "" {
		return os.Hostname()
	}
	if err := workermgr.CheckName(name); err != nil {
		return "", cliutil.Usagef("--name: %v", err)
	}
	return name, nil
}

func newLogger(c *cli.Context, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(c.App.ErrWriter, &slog.HandlerOptions{Level: level}))
}
