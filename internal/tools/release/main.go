// Release builds an archive of static binaries for each supported processor. Run it in the module's root:
//
//	go run ./internal/tools/release --tag v1.0.0
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
)

const versionVariable = "github.com/myxce/xce/internal/version.release"

// buildTags leave out the unused maker of manual pages, whose set-up would slow the start of every command.
const buildTags = "urfave_cli_no_docs"

// extras are what an archive holds beside the binaries.
var extras = []string{"README.md", "LICENSE", "docs", "examples"}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	os.Exit(cliutil.Run(ctx, &cli.App{
		Name:        "release",
		Usage:       "build archives of static binaries for Linux, and their checksums",
		Description: "Example:\n   go run ./internal/tools/release --tag v1.0.0",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "tag", Usage: "stamp the binaries with `VERSION`", DefaultText: "from git describe"},
			&cli.StringFlag{Name: "out", Usage: "write to `DIR`", Value: "dist"},
			&cli.StringSliceFlag{Name: "arch", Usage: "build for `GOARCH`", Value: cli.NewStringSlice("amd64", "arm64")},
		},
		Action: release,
	}, os.Args))
}

func release(c *cli.Context) error {
	if _, err := os.Stat("cmd/xce-controller"); err != nil {
		return errors.New("run this in the root of the XCE module")
	}
	version, err := chooseVersion(c.String("tag"))
	if err != nil {
		return err
	}
	out := c.String("out")
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums strings.Builder
	for _, arch := range c.StringSlice("arch") {
		name := fmt.Sprintf("xce-%s-linux-%s", version, arch)
		fmt.Fprintln(c.App.ErrWriter, "building", name)
		archive, err := buildArchive(c.Context, name, version, arch)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		path := filepath.Join(out, name+".tar.gz")
		if err := os.WriteFile(path, archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
		fmt.Fprintln(c.App.Writer, path)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o666)
}

func chooseVersion(version string) (string, error) {
	if version == "" {
		described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil {
			return "", cliutil.Usagef("git cannot name this version, so give it with --tag")
		}
		version = strings.TrimSpace(string(described))
	}
	if !regexp.MustCompile(`^[\w][\w.+-]*$`).MatchString(version) {
		return "", cliutil.Usagef("version %q must be letters, digits, dots, hyphens and plus signs", version)
	}
	return version, nil
}

func buildArchive(ctx context.Context, name, version, arch string) ([]byte, error) {
	bin, err := os.MkdirTemp("", "xce-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(bin)
	if _, err := goTool(ctx, arch, "build", "-trimpath", "-ldflags", "-s -w -X "+versionVariable+"="+version, "-o", bin, "./cmd/..."); err != nil {
		return nil, err
	}
	trees, err := licences(ctx, arch, name+"/licenses")
	if err != nil {
		return nil, err
	}
	return pack(append(trees, tree{os.DirFS(bin), []string{"."}, name + "/bin"}, tree{os.DirFS("."), extras, name})...)
}

// goTool runs a go command with the settings of a release, and returns what it printed.
func goTool(ctx context.Context, arch, command string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{command, "-tags", buildTags}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", command, err, &complaints)
	}
	return string(output), nil
}
