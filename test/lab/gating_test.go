//go:build lab

package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rocectl/internal/collect/probe/probetest"
)

// TestSlurmGatesADriftedNode runs the files of deploy/slurm, moved to a folder of the test's. The node's NIC is a sysfs tree.
func TestSlurmGatesADriftedNode(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, os.DirFS("../../deploy/slurm")), os.Symlink(Binary(t), filepath.Join(dir, "rocectl"))); err != nil {
		t.Fatal(err)
	}
	host := probetest.NewAt(t, dir, 2)
	var conf string
	for _, name := range []string{"prolog.sh", "healthcheck.sh", "slurm.conf"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		conf = strings.NewReplacer("/etc/rocectl", dir, "logger -t", ": -t", "=300", "=3000").Replace(string(text))
		host.Write(name, conf)
	}
	host.Write("proc/sys/kernel/hostname", "node1")
	host.Write("fabric.yaml", "{version: 1, profile: lossless, mtu: 9000, hosts: [{names: node1, rails: 'mlx5_[0-1]'}]}")
	s := StartSlurm(t, conf)
	gate := func(word string) {
		host.Write("preflight.env", fmt.Sprintf("export %s\nPATH=%s:$PATH PREFLIGHT_GATE=%s PREFLIGHT_FLAGS='--root %[2]s --timeout 50s'", s.Env[0], dir, word))
	}
	reason := func() string { return s.Sh(t, "sinfo --noheader --format %E") }
	healthCheck := func() { s.Sh(t, "env -i SLURMD_NODENAME=node1 "+dir+"/healthcheck.sh") }

	host.Write("sys/class/infiniband/mlx5_1/tc/1/traffic_class", "")
	gate("no")
	s.Sh(t, "srun true")

	gate("yes")
	s.Sh(t, "sbatch --requeue --output /dev/null --wrap 'touch "+dir+"/ran'")
	Eventually(t, "the job to be turned away", func() bool { return strings.Contains(s.Sh(t, "scontrol show job"), "Restarts=1") })
	wantText(t, s.State(t)+" "+reason(), "drain", "rocectl: qos-tos mlx5_1: no traffic class")
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Fatal("the job ran on a drifted node")
	}

	s.Rocectl(t, "apply", "-d", dir+"/fabric.yaml", "--root", dir, "--yes", "--force").Want(t, 0)
	s.Sh(t, "scontrol update NodeName=node1 State=DRAIN Reason='new DIMM'")
	healthCheck()
	wantText(t, s.State(t)+" "+reason(), "drain", "new DIMM")
	s.Sh(t, "scontrol update NodeName=node1 State=RESUME")

	// From here Slurm runs the health check itself.
	s.Sh(t, "sed -i 's/^HealthCheckInterval=.*/HealthCheckInterval=2/; s/,CYCLE$//' slurm.conf; scontrol reconfigure")
	s.Rocectl(t, "rollback", "--root", dir, "--yes", "--force").Want(t, 0)
	Eventually(t, "the health check to drain the node", func() bool { return strings.HasPrefix(reason(), "rocectl: qos-tos mlx5_1") })
	s.Rocectl(t, "apply", "-d", dir+"/fabric.yaml", "--root", dir, "--yes", "--force").Want(t, 0)
	wantText(t, s.Sh(t, "srun printenv SLURMD_NODENAME"), "node1")
}
