package lsf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// confDirName is the folder, beside the links, of the files that LSF's clients read.
const confDirName = "lsf-conf"

// Link makes LSF's commands in binDir links to this program, writes the files that LSF's clients read about
// the cluster in stateDir, and prints the shell lines that put both to use.
func Link(ctx context.Context, console usercmd.Console, stateDir, binDir string) error {
	binDir, err := filepath.Abs(binDir)
	if err != nil {
		return err
	}
	if strings.ContainsAny(binDir, ":\n") {
		return fmt.Errorf("%q cannot go on PATH, since it has a colon or a line break", binDir)
	}
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("finding this program: %w", err)
	}
	if strings.Contains(program, "/go-build") {
		console.Warn("the links lead to a temporary build, and will break when it goes: install xce, and link again")
	}
	info, err := describeCluster(ctx, console, stateDir)
	if err != nil {
		return err
	}
	if err := makeLinks(program, binDir); err != nil {
		return err
	}
	confDir := filepath.Join(binDir, confDirName)
	for _, f := range clientFiles(info, confDir) {
		if err := f.write(); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(console.Stdout, "export PATH=%s:\"$PATH\"\nexport XCE_DIR=%s\nexport LSF_BINDIR=%[1]s\nexport LSF_ENVDIR=%[3]s\nexport LSF_CONFDIR=%[3]s\n",
		textui.ShellQuote(binDir), textui.ShellQuote(stateDir), textui.ShellQuote(confDir))
	return err
}

// describeCluster falls back on a default cluster if none is running, so that the links can be installed first.
func describeCluster(ctx context.Context, console usercmd.Console, stateDir string) (wire.Cluster, error) {
	cluster, err := console.Connect(ctx, stateDir, client.DefaultPatience)
	if errors.Is(err, wire.ErrNoCluster) {
		console.Warn("no controller is running in " + stateDir + ", so lsf.conf describes a default cluster; link again once yours runs")
		return wire.Cluster{Name: "xce", DefaultQueue: "normal", CleanPeriod: time.Hour}, nil
	}
	if err != nil {
		return wire.Cluster{}, err
	}
	defer cluster.Close()
	return cluster.Cluster(ctx)
}

// makeLinks replaces links to any xce, and changes nothing if something else has one of the names.
func makeLinks(program, binDir string) error {
	for _, name := range Names() {
		path := filepath.Join(binDir, name)
		target, _ := os.Readlink(path) // "" for what is no link
		if _, err := os.Lstat(path); err == nil && target != program && filepath.Base(target) != "xce" {
			return fmt.Errorf("%s exists and is not a link to xce: remove it, or choose another directory", path)
		}
	}
	if err := os.MkdirAll(binDir, 0o755); err != nil {
		return err
	}
	for _, name := range Names() {
		if err := replace(filepath.Join(binDir, name), func(fresh string) error { return os.Symlink(program, fresh) }); err != nil {
			return err
		}
	}
	return nil
}

// replace has create make a file beside path and renames it, so that a running client never finds path missing.
func replace(path string, create func(fresh string) error) error {
	fresh := fmt.Sprintf("%s.%d.new", path, os.Getpid())
	err := create(fresh)
	if err == nil {
		err = os.Rename(fresh, path)
	}
	if err != nil {
		os.Remove(fresh)
	}
	return err
}

type clientFile struct{ path, text string }

func clientFiles(info wire.Cluster, confDir string) []clientFile {
	const notice = "# Written by xce link for LSF's clients. XCE does not read this file.\n"
	lines := func(parameters []parameter) string {
		var text strings.Builder
		for _, p := range parameters {
			text.WriteString(p.key + "=" + p.value + "\n")
		}
		return text.String()
	}
	return []clientFile{
		{filepath.Join(confDir, "lsf.conf"), notice + lines(clusterSettings(info, confDir))},
		{filepath.Join(confDir, "lsbatch", info.Name, "configdir", "lsb.params"),
			notice + "Begin Parameters\n" + lines(batchParameters(info)) + "End Parameters\n"},
		// Snakemake searches this log for jobs that bjobs has forgotten, and fails if there is no file.
		{filepath.Join(confDir, "work", info.Name, "logdir", "lsb.events"), ""},
	}
}

func (f clientFile) write() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	return replace(f.path, func(fresh string) error { return os.WriteFile(fresh, []byte(f.text), 0o644) })
}
