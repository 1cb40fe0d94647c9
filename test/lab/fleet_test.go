//go:build lab

package lab

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/collect/remote"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
)

func snapshotAt(t *testing.T, path string) *fabric.Snapshot {
	t.Helper()
	e, err := intake.Paths(t.Context(), []string{path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return fabric.Resolve(e)
}

func wantWhole(t *testing.T, s *fabric.Snapshot, host string) {
	t.Helper()
	if p := s.Port(fabric.Place{Device: host, Port: "rxe0"}); p == nil || !p.RDMA.GIDs.Value.Complete || !p.Wire.QoS.PFC.Has() || len(p.RDMA.Samples) == 0 {
		t.Errorf("the evidence of %s is not whole: %v", host, s.Problems)
	}
}

// badHosts are other names of node2. Its rocectl hangs for all but root, for whom it is absent; and there
// dcb ends the session's sshd, as a crash would.
const (
	badHosts = `Host refused
	Port 1
Host hanging
	User sudoer
Host forbidden
	User visitor
Host refused hanging dying forbidden
	HostName 10.77.0.12`

	badPrograms = `cd /usr/local/bin; rm rocectl
printf '%s\n' '#!/bin/sh' '[ "$USER$SUDO_USER" != root ] || exit 127' 'sleep 4242' >rocectl
printf '%s\n' '#!/bin/sh' 'kill -KILL $(ps -o ppid= -p $(ps -o sid= -p $$))' 'sleep 4242' >dcb
chmod +x rocectl dcb`
)

func TestBadHostsCostOnlyThemselves(t *testing.T) {
	l := Use(t)
	l.Install(t)
	l.ConfigureSSH(t, badHosts)
	hung := func() bool { return l.Node2.Run(t, "pgrep -xf 'sleep 4242'").Exit == 0 }

	began := time.Now()
	l.Rocectl(t, "collect", "-w", "sudoer@node1,forbidden", "--sudo", "--timeout", Patience.String(), "-o", "sudo.jsonl").Want(t, 3)
	ample := 5*time.Since(began) + 2*time.Second
	s := snapshotAt(t, l.Path("sudo.jsonl"))
	wantWhole(t, s, "node1")
	if len(s.Problems) != 1 || !strings.HasPrefix(s.Problems[0].String(), "forbidden: exit status 1: sudo: ") {
		t.Errorf("under --sudo: %v", s.Problems)
	}

	l.Node2.Sh(t, badPrograms)
	r := l.Rocectl(t, "collect", "-w", "refused,hanging,node1,dying", "--timeout", ample.String(), "-o", "bad.jsonl.zst").Want(t, 3)
	wantText(t, r.Stderr, "refused: ssh failed: connect to host 10.77.0.12 port 1: Connection refused", "hanging: no answer within",
		"dying: its evidence is partial: ssh failed")
	s = snapshotAt(t, l.Path("bad.jsonl.zst"))
	wantWhole(t, s, "node1")
	if p := s.Device("dying").Port("rxe0"); !p.MTU().Has() || !p.Wire.QoS.Trust.Unknown() {
		t.Errorf("a host that died in dcb has MTU %v and trust %v", p.MTU(), p.Wire.QoS.Trust)
	}
	Eventually(t, "what was given up on to end", func() bool { return !hung() })

	t.Run("check exits 3", func(t *testing.T) {
		r := l.Rocectl(t, "check", "-w", "node1,refused", "--timeout", Patience.String()).Want(t, 3)
		wantText(t, r.Stdout+r.Stderr, "refused")
	})
	t.Run("Ctrl-C", func(t *testing.T) {
		folder := t.TempDir()
		cmd := l.Command(t, Binary(t), "collect", "-w", "node1,hanging", "--sudo", "--timeout", "1h", "-o", folder+"/half.jsonl")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		Eventually(t, "the host to hang", hung)
		clients := strings.Fields(l.Sh(t, fmt.Sprint("pgrep -P ", cmd.Process.Pid)))
		if err := cmd.Process.Signal(os.Interrupt); err != nil || cmd.Wait() == nil {
			t.Errorf("it succeeded, or: %v", err)
		}
		for _, client := range clients {
			if pid, _ := strconv.Atoi(client); syscall.Kill(pid, 0) == nil {
				t.Errorf("ssh, process %d, still runs", pid)
			}
		}
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
		Eventually(t, "the host's command to end", func() bool { return !hung() })
	})
}

func TestClushAsTheEngine(t *testing.T) {
	l := Use(t)
	l.Install(t)
	l.Run(t, "clush", "-S", "-t", "300", "-w", Hosts, "rocectl collect --timeout 5m -o /lab/by-clush/").Want(t, 0)
	s := snapshotAt(t, l.Shared("by-clush"))
	wantWhole(t, s, "node1")
	wantWhole(t, s, "node2")
}

func TestSlurm(t *testing.T) {
	s := StartSlurm(t, fmt.Sprint("FirstJobId=", 1000+os.Getpid())) // labs on one machine see each other's processes
	id := s.Submit(t, "NCCL_IB_TC=96 srun sleep 600")

	t.Run("--job", func(t *testing.T) {
		l := Use(t)
		l.Install(t)
		s.Serve(t, l.Namespace)
		own := l.Node1.Start(t, "env SLURM_JOB_ID="+id+" NCCL_IB_TC=96 sleep 600")
		l.Node1.Start(t, "env SLURM_JOB_ID=1 NCCL_IB_TC=0 sleep 600")
		l.Rocectl(t, "collect", "--job", id, "--timeout", Patience.String(), "-o", "job.jsonl").Want(t, 0)
		got := snapshotAt(t, l.Path("job.jsonl"))
		wantWhole(t, got, "node1")
		if processes := got.Devices[0].Processes; len(got.Devices) != 1 || len(processes) != 1 || processes.Find(strconv.Itoa(own.PID)).Job.Value != id {
			t.Errorf("%d devices, with processes %v", len(got.Devices), processes.Names())
		}
		wantText(t, l.Rocectl(t, "collect", "--job", "7").Want(t, 2).Stderr, "job 7", "Invalid job id")

		t.Setenv("PATH", l.Path("bin")+":"+os.Getenv("PATH"))
		if jobs, err := remote.RunningJobs(t.Context()); err != nil || !slices.Equal(jobs["node1"], []string{id}) {
			t.Errorf("running jobs: %v, %v", jobs, err)
		}
	})

	t.Run("srun as the engine", func(t *testing.T) {
		Eventually(t, "the job's step", func() bool { return strings.Contains(s.Sh(t, "squeue --steps --noheader --format %j"), "sleep") })
		s.Run(t, "srun", "--overlap", "--jobid", id, "--ntasks-per-node", "1", Binary(t), "collect", "--devices", "mlx5_0", "--processes-of", id, "-o", "by-srun/").Want(t, 0)
		var classes []string
		for _, p := range snapshotAt(t, s.Path("by-srun", "node1.jsonl.zst")).Device("node1").Processes {
			classes = append(classes, p.Job.Value+":"+p.Env["NCCL_IB_TC"].Value)
		}
		if !slices.Equal(classes, []string{id + ":96"}) {
			t.Errorf("the job's processes have classes %q", classes)
		}
	})

	t.Run("hostlists", func(t *testing.T) {
		for _, list := range []string{
			"node1", "n[1-3]", "n[08-11]", "n[8-11]", "n[1,3,5-7],m2", "su[1-8]-n[01-32]", "r[1-2]c[1-2]n[098-101]", "a,b[1-2],c", "n[0-1,09-10]", "10.0.[1-2].[9-10]",
		} {
			names, err := hostlist.Expand(list)
			if err != nil {
				t.Fatal(err)
			}
			slices.Sort(names)
			for _, form := range []string{list, hostlist.Fold(names)} {
				theirs := strings.Fields(s.Run(t, "scontrol", "show", "hostnames", form).Want(t, 0).Stdout)
				if slices.Sort(theirs); !slices.Equal(names, theirs) {
					t.Errorf("%s: Slurm gives %v, not %v", form, theirs, names)
				}
			}
			folded := strings.TrimSpace(s.Run(t, "scontrol", "show", "hostlistsorted", strings.Join(names, ",")).Want(t, 0).Stdout)
			again, err := hostlist.Expand(folded)
			if slices.Sort(again); err != nil || !slices.Equal(names, again) {
				t.Errorf("Slurm's %s gives %v, %v", folded, again, err)
			}
		}
	})
}
