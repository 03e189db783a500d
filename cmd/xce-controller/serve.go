package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/daemon"
	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/apiserver"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/workermgr"
)

func configFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "config", Usage: usage, TakesFile: true}
}

func nameFlag() cli.Flag {
	return &cli.StringFlag{Name: "name", Usage: "the host `NAME` of the controller's own worker", DefaultText: "this machine's"}
}

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run job scripts on a private cluster of this machine",
		ArgsUsage: "SCRIPT...",
		Description: `Submits the scripts, with their #BSUB lines, to a cluster that lasts only for them, and prints how they
ended. The exit code is 0 if all are DONE. Ctrl-C stops the jobs. A serving cluster's directory is never used.

Examples:
   xce-controller run examples/jobs/*.lsf
   xce-controller run --config xce.yaml --dir run1 build.lsf test.lsf`,
		Flags: []cli.Flag{
			configFlag("the configuration `FILE`"),
			&cli.StringFlag{
				Name: "dir", Usage: "keep the state and the recording in `DIR`", TakesFile: true,
				DefaultText: "$XCE_DIR if it is unused, else a new temporary one",
			},
			nameFlag(),
		},
		Action: run,
	}
}

func run(c *cli.Context) (err error) {
	if err := cliutil.Args(c, 1, -1); err != nil {
		return err
	}
	options := daemon.RunOptions{
		Dir: c.String("dir"), Scripts: c.Args().Slice(), Stdout: c.App.Writer, Stderr: c.App.ErrWriter,
		Logger: newLogger(c, slog.LevelError),
	}
	if options.Worker, err = workerName(c); err != nil {
		return err
	}
	if options.Config, err = loadConfig(c); err != nil {
		return err
	}
	return daemon.Run(c.Context, options)
}

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "run a cluster's controller until it is stopped",
		Description: `Users reach it through DIR/xce.sock. Nothing listens on TCP unless a flag asks for it.
Jobs go on running while the controller is stopped.

Examples:
   xce-controller serve --http localhost:7780
   xce-controller serve --config /etc/xce.yaml --dir /var/lib/xce --listen :7700 --no-worker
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
		Action: serve,
	}
}

func serve(c *cli.Context) (err error) {
	if err := cliutil.Args(c, 0, 0); err != nil {
		return err
	}
	if err := cmp.Or(needs(c, "listen", "advertise", "join"), needs(c, "http", "http-cert", "http-key", "http-token-file")); err != nil {
		return err
	}
	join := strings.FieldsFunc(c.String("join"), func(r rune) bool { return r == ',' || r == ' ' })
	if err := cmp.Or(checkAddresses("listen", c.String("listen")), checkAddresses("advertise", c.String("advertise")), checkAddresses("join", join...)); err != nil {
		return err
	}
	level := slog.LevelInfo
	if c.Bool("verbose") {
		level = slog.LevelDebug
	}
	options := daemon.ServeOptions{Controller: controller.Options{
		Logger: newLogger(c, level),
		Network: controller.NetworkOptions{
			Listen: c.String("listen"), Advertise: c.String("advertise"), Join: join, Token: c.String("token"),
		},
	}}
	options.HTTP = apiserver.Options{
		Addr: c.String("http"), CertFile: c.String("http-cert"), KeyFile: c.String("http-key"), TokenFile: c.String("http-token-file"),
		Logger: options.Controller.Logger,
	}
	if !c.Bool("no-worker") {
		if options.Worker, err = workerName(c); err != nil {
			return err
		}
	}
	if c.IsSet("config") {
		if options.Controller.Config, err = loadConfig(c); err != nil {
			return err
		}
	}
	if options.Controller.Dir, err = cliutil.Dir(c); err != nil {
		return err
	}
	return daemon.Serve(c.Context, options)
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

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "report every fault in a configuration file, with its line",
		Description: "Example:\n   xce-controller check --config xce.yaml && xce reload",
		Flags:       []cli.Flag{configFlag("the configuration `FILE`")},
		Action:      check,
	}
}

func check(c *cli.Context) error {
	if err := cliutil.Args(c, 0, 0); err != nil {
		return err
	}
	if c.String("config") == "" {
		return cliutil.Usagef("--config is required")
	}
	if _, err := loadConfig(c); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.App.Writer, "%s: ok\n", c.String("config"))
	return err
}

// loadConfig reads --config, or gives the defaults. Messages name the file as it was typed.
func loadConfig(c *cli.Context) (*config.Config, error) {
	loaded, err := config.Load(c.String("config"))
	if err != nil {
		return nil, err
	}
	for _, warning := range loaded.Warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", warning)
	}
	if loaded.File != "" {
		loaded.File, err = filepath.Abs(loaded.File)
	}
	return loaded, err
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
