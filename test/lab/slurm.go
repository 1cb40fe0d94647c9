//go:build lab

package lab

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Slurm is a controller and one compute node, node1, in a namespace of their own on this machine.
// Its commands find the cluster through SLURM_CONF.
type Slurm struct{ *Namespace }

const slurmConf = `ClusterName=lab
SlurmctldHost=node1(127.0.0.1)
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=node1 NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node1 Default=YES OverSubscribe=FORCE
`

// StartSlurm starts a cluster that ends with the test, with any further lines for slurm.conf, and waits for its node.
func StartSlurm(t *testing.T, conf ...string) *Slurm {
	t.Helper()
	s := &Slurm{NewNamespace(t, "node1")}
	s.Env = []string{"SLURM_CONF=" + s.Path("slurm.conf")}
	text := strings.ReplaceAll(slurmConf, "DIR", s.Dir) + strings.Join(conf, "\n") + "\n"
	if err := os.WriteFile(s.Path("slurm.conf"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("munged:\n%s\nslurmctld:\n%s\nslurmd:\n%s", s.Log("munged"), s.Log("slurmctld"), s.Log("slurmd"))
		}
	})
	// slurmd will not start without a cgroup plugin, though nothing here uses one.
	s.Sh(t, "mkdir state spool; mungekey --create --keyfile munge.key; echo CgroupPlugin=cgroup/v1 >cgroup.conf")
	err := s.Daemon("munged", "munged", "--foreground", "--force", "--key-file", s.Path("munge.key"),
		"--socket", s.Path("munge.socket"), "--pid-file", s.Path("munge.pid"), "--seed-file", s.Path("munge.seed"))
	if err != nil {
		t.Fatal(err)
	}
	Eventually(t, "munged", func() bool { return s.Run(t, "munge", "--no-input", "--socket", s.Path("munge.socket")).Exit == 0 })
	if err := errors.Join(s.Daemon("slurmctld", "slurmctld", "-D"), s.Daemon("slurmd", "slurmd", "-D", "-N", "node1")); err != nil {
		t.Fatal(err)
	}
	Eventually(t, "the Slurm node", func() bool {
		state := s.State(t)
		return state != "" && !strings.HasPrefix(state, "unk") && !strings.HasSuffix(state, "*")
	})
	return s
}

// State returns the node's state, as "idle" or "drained".
func (s *Slurm) State(t *testing.T) string {
	t.Helper()
	return strings.TrimSpace(s.Run(t, "sinfo", "--noheader", "--format", "%T").Stdout)
}

// Submit starts a batch job and returns its id once it runs.
func (s *Slurm) Submit(t *testing.T, script string) string {
	t.Helper()
	id := strings.TrimSpace(s.Run(t, "sbatch", "--parsable", "--wrap", script).Want(t, 0).Stdout)
	Eventually(t, "job "+id, func() bool { return s.Sh(t, "squeue --noheader --format %T --jobs "+id) == "RUNNING\n" })
	return id
}

// Serve lets commands in another namespace use this cluster until the test ends. In the lab's, node1 is then the guest.
func (s *Slurm) Serve(t *testing.T, to *Namespace) {
	t.Helper()
	for _, client := range []string{"squeue", "scontrol", "sacct", "sinfo"} {
		script := fmt.Sprintf("#!/bin/sh\n%s exec %s /usr/bin/%s \"$@\"\n", s.Env[0], strings.Join(s.enter(), " "), client)
		if err := os.WriteFile(to.Path("bin", client), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Remove(to.Path("bin", client)) })
	}
}
