//go:build linux

package bench

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
)

// The tuning is that of Slurm's guide to high throughput, less its delays and its cap on starts per cycle.
const slurmConf = `ClusterName=baseline
SlurmctldHost={host}(127.0.0.1)
NodeName={host} NodeAddr=127.0.0.1 CPUs=32
PartitionName=main Nodes=ALL Default=YES
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={port1}
SlurmdPort={port2}
AuthInfo=socket={dir}/munge.sock
StateSaveLocation={dir}
SlurmdSpoolDir={dir}/spool
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
SlurmctldDebug=error
SlurmdDebug=error
MailProg=/bin/true
SlurmdParameters=config_overrides
ReturnToService=2
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,default_queue_depth=1000,partition_job_depth=500
MinJobAge=10
MessageTimeout=30
MaxJobCount=200000
MaxArraySize=100001
`

// slurm is a private Slurm of one node with 32 CPUs, on loopback.
type slurm struct {
	b   *testing.B
	dir string
}

// startSlurm returns nil, with a message, where Slurm cannot run.
func startSlurm(b *testing.B) *slurm {
	host, err := os.Hostname()
	check(b, err)
	addresses, _ := net.LookupIP(host)
	_, missing := exec.LookPath("slurmctld")
	// Slurm's daemons listen on whatever the host's name stands for.
	exposed := len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() })
	if missing != nil || os.Geteuid() != 0 || exposed {
		b.Log("no Slurm baseline: it needs root, a host name that stands for loopback, and the packages slurmctld, slurmd, slurm-client and munge")
		return nil
	}
	s := &slurm{b, clustertest.TempDir(b)}
	short, _, _ := strings.Cut(host, ".")
	conf := strings.NewReplacer("{host}", short, "{dir}", s.dir, "{port1}", freePort(b), "{port2}", freePort(b)).Replace(slurmConf)
	check(b, os.WriteFile(s.path("slurm.conf"), []byte(conf), 0o644))
	check(b, os.Mkdir(s.path("spool"), 0o755))
	s.run("mungekey", "--create", "--keyfile", s.path("munge.key"))
	clustertest.StartProcess(b, "munged", "--foreground", "--num-threads=10", "--key-file="+s.path("munge.key"),
		"--socket="+s.path("munge.sock"), "--pid-file="+s.path("munged.pid"), "--seed-file="+s.path("munge.seed"))
	clustertest.Eventually(b, "munge", func() bool { _, err := os.Stat(s.path("munge.sock")); return err == nil })
	clustertest.StartProcess(b, "slurmctld", "-D", "-f", s.path("slurm.conf"))
	clustertest.StartProcess(b, "slurmd", "-D", "-f", s.path("slurm.conf"))
	clustertest.Eventually(b, "an idle Slurm node", func() bool {
		state, _ := s.command("sinfo", "-h", "-o", "%t").Output()
		return string(state) == "idle\n"
	})
	return s
}

func freePort(b *testing.B) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	defer l.Close()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

func (s *slurm) path(name string) string { return filepath.Join(s.dir, name) }

func (s *slurm) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "SLURM_CONF="+s.path("slurm.conf"))
	return cmd
}

func (s *slurm) run(program string, args ...string) string {
	return output(s.b, s.command(program, args...))
}

func (s *slurm) submit(args ...string) {
	s.run("sbatch", append(args, "--output=/dev/null", "--wrap=true")...)
}

// drain polls, because sbatch --wait looks only every few seconds.
func (s *slurm) drain(interval time.Duration) {
	for s.run("squeue", "-h", "-o", "%i") != "" {
		time.Sleep(interval)
	}
}
