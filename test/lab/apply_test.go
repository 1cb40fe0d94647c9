//go:build lab

package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rocectl/internal/act/apply"
	"rocectl/internal/intent/design"
)

const (
	applyDesign = "{version: 1, profile: lossless, mtu: 4200, hosts: [{names: 'node[1-2]', rails: rxe0}]}\n"
	applyDrift  = "dcb dcbx set dev eth1 ieee; dcb pfc set dev eth1 prio-pfc 5:on; dcb app add dev eth1 dscp-prio 26:5"
	// applyState prints, with the system's own tools, all that apply sets.
	applyState = `mkdir /sys/kernel/config/rdma_cm/rxe0
dcb dcbx show dev eth1; dcb pfc show dev eth1; dcb -N app show dev eth1
grep -r . /sys/class/net/eth1*/mtu /sys/kernel/config/rdma_cm/rxe0/ports/1
rmdir /sys/kernel/config/rdma_cm/rxe0`
	// reloadCM is the part of a driver restart that a folder left in configfs would fail.
	reloadCM = "rmmod rdma_ucm rdma_cm; modprobe rdma_ucm"
)

// useApplyLab returns the lab with rocectl installed, and the design at /lab/apply.yaml.
func useApplyLab(t *testing.T) *Lab {
	t.Helper()
	l := Use(t)
	l.Install(t)
	if err := os.WriteFile(l.Shared("apply.yaml"), []byte(applyDesign), 0o644); err != nil {
		t.Fatal(err)
	}
	return l
}

func wantState(t *testing.T, g *Guest, when, want string) {
	t.Helper()
	if got := g.Sh(t, applyState); got != want {
		t.Fatalf("%s, %s has\n%s\nwant\n%s", when, g.Name, got, want)
	}
}

func TestApplyRepairsAndRollsBack(t *testing.T) {
	l := useApplyLab(t)
	node := l.Node1
	before := node.Sh(t, "dcb dcbx set dev eth1 ieee; ip link add link eth1 name eth1.7 type vlan id 7\n"+applyState)
	wantText(t, node.Sh(t, "rocectl preflight -d /lab/apply.yaml; rocectl apply -d /lab/apply.yaml --yes"), "fail: qos-trust rxe0", "pfc-off", "made 8 changes")
	after := node.Sh(t, applyState)
	wantText(t, after, "host", "3:on", "26:3", "48:6", "eth1/mtu:4200", "default_roce_tos:106")

	// With a driver that refuses all, any write would show.
	wantText(t, node.Sh(t, `echo 1 >/sys/module/memdcb/parameters/refuse; cp /var/lib/rocectl/journal.json /run
		rocectl apply -d /lab/apply.yaml --yes; cmp /run/journal.json /var/lib/rocectl/journal.json
		echo 0 >/sys/module/memdcb/parameters/refuse; rocectl preflight -d /lab/apply.yaml --enforce`), "nothing to change", "node1: pass")
	node.Sh(t, "rocectl rollback --yes")
	wantState(t, node, "after rollback", before)

	l.Rocectl(t, "render", "host", "-d", l.Shared("apply.yaml"), "-o", l.Shared("apply.sh")).Want(t, 0)
	node.Sh(t, "sh /lab/apply.sh")
	wantState(t, node, "after the host script", after)
}

func TestApplyLeavesTheModulesFree(t *testing.T) {
	const folder = "/sys/kernel/config/rdma_cm/rxe0"
	const tos = "mkdir " + folder + "; cat " + folder + "/ports/1/default_roce_tos; rmdir " + folder
	l := useApplyLab(t)
	node := l.Node1
	t.Cleanup(func() { _ = node.setUp("modprobe rdma_ucm") })
	l.Rocectl(t, "render", "host", "-d", l.Shared("apply.yaml"), "-o", l.Shared("apply.sh")).Want(t, 0)

	// A folder that is someone else's stays, and does pin the module. It also lets check see the ToS.
	node.Sh(t, "mkdir "+folder+"; rocectl check -d /lab/apply.yaml --interval 0 --timeout 3m --format json >/lab/check.json || [ $? = 1 ]")
	l.Sh(t, `jq -r '.findings[].fix[].command // empty | select(contains("rdma_cm"))' `+l.Shared("check.json")+" >"+l.Shared("fix.sh"))
	node.Sh(t, "sh /lab/fix.sh; rmmod rdma_ucm; if rmmod rdma_cm; then exit 1; fi; rmdir "+folder+"; rmmod rdma_cm; modprobe rdma_ucm")

	// Each reload puts the ToS back to 0.
	for _, c := range []struct{ name, script, tos string }{
		{"apply", "rocectl apply -d /lab/apply.yaml --yes", "106"},
		{"rollback", "rocectl apply -d /lab/apply.yaml --yes; rocectl rollback --yes", "0"},
		{"the host script", "sh /lab/apply.sh", "106"},
		{"a printed fix", "sh /lab/fix.sh", "106"},
	} {
		got := node.Sh(t, "{ "+c.script+"; } >&2; ls /sys/kernel/config/rdma_cm; "+tos+"; "+reloadCM)
		if got != c.tos+"\n" {
			t.Errorf("after %s, configfs and the ToS are %q, want %s", c.name, got, c.tos)
		}
	}
}

// An NVMe-oF target with no disks, and a connection to it.
const (
	nvmeTarget = `modprobe nvmet-rdma; cd /sys/kernel/config/nvmet; mkdir subsystems/lab ports/1
echo 1 >subsystems/lab/attr_allow_any_host; cd ports/1
echo rdma >addr_trtype; echo ipv4 >addr_adrfam; echo 4420 >addr_trsvcid; echo %s >addr_traddr
ln -s ../../subsystems/lab subsystems/lab`
	nvmeConnect = "modprobe nvme-rdma; echo transport=rdma,traddr=%s,trsvcid=4420,nqn=lab,nr_io_queues=1 >/dev/nvme-fabrics"

	nvmeDisconnect = "echo 1 >/sys/class/nvme/nvme0/delete_controller; rmmod nvme_rdma"
	nvmeEndTarget  = "cd /sys/kernel/config/nvmet; rm -f ports/1/subsystems/lab; rmdir ports/1 subsystems/lab; rmmod nvmet_rdma"
)

func TestApplyRefusesAPortWithNoUserQueuePairs(t *testing.T) {
	const applyNow = "rocectl apply -d /lab/apply.yaml --yes"
	l := useApplyLab(t)
	node := l.Node1
	before := node.Sh(t, applyState)

	watcher := node.Start(t, "ibv_asyncwatch -d rxe0")
	Eventually(t, "a context", func() bool { return strings.Contains(node.Sh(t, "rdma resource show ctx"), "ibv_asyncwatch") })
	wantText(t, node.Run(t, applyNow).Want(t, 1).Stdout, "rxe0 is in use: it is held by ibv_asyncwatch")
	watcher.Stop()

	t.Cleanup(func() {
		if err := errors.Join(node.setUp(nvmeDisconnect), l.Node2.setUp(nvmeEndTarget)); err != nil {
			t.Error(err)
		}
	})
	l.Node2.Sh(t, fmt.Sprintf(nvmeTarget, l.Node2.Address))
	if pairs := node.Sh(t, fmt.Sprintf(nvmeConnect, l.Node2.Address)+"; rdma resource show qp"); strings.Contains(pairs, " pid ") {
		t.Fatalf("a process has a queue pair:\n%s", pairs)
	}
	// The kernel names the module that called ib_create_qp, which for NVMe-oF is rdma_cm.
	wantText(t, node.Run(t, applyNow).Want(t, 1).Stdout, "refused 6 changes", "rxe0 is in use: it is held by [")
	wantState(t, node, "after refusals", before)
}

// With this variable the test program is an apply that kills itself after that many writes.
const killVariable = "ROCECTL_LAB_KILL_AFTER"

func init() {
	left, err := strconv.Atoi(os.Getenv(killVariable))
	if err != nil {
		return
	}
	d, err := design.Load("/lab/apply.yaml", nil)
	if err == nil {
		request, _ := apply.Request{Run: time.Now(), Write: true, Force: true}.For(d, "node1")
		_, err = apply.Local{Progress: func(float64) {
			if left--; left < 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
		}}.Do(context.Background(), request)
	}
	fmt.Println("not killed:", err)
	os.Exit(1)
}

func TestApplyKilledBetweenWrites(t *testing.T) {
	const writes = 6
	l := useApplyLab(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	node := l.Node1
	before := node.Sh(t, applyDrift+"\n"+applyState)
	after := node.Sh(t, "rocectl apply -d /lab/apply.yaml --yes --force >/dev/null\n"+applyState+"\nrocectl rollback --yes --force >/dev/null")
	seen := map[string]bool{before: true}
	for n := 1; n <= writes; n++ {
		kill := fmt.Sprintf("%s=%d %s || [ $? = 137 ]\n", killVariable, n, self)
		states := strings.Split(node.Sh(t, strings.Join([]string{
			kill + applyState,
			"rocectl rollback --yes --force >/dev/null\n" + applyState,
			kill + "rocectl apply -d /lab/apply.yaml --yes --force >/dev/null\n" + applyState,
			"rocectl rollback --yes --force >/dev/null\n" + applyState,
		}, "\necho ===\n")), "===\n")
		if seen[states[0]] || states[1] != before || states[2] != after || states[3] != before {
			t.Fatalf("killed after %d writes, rolled back, finished, rolled back:\n%s", n, strings.Join(states, "\n"))
		}
		seen[states[0]] = true
	}
	if !seen[after] {
		t.Errorf("apply makes more than %d writes", writes)
	}
}

func TestApplyRefusesABusyPort(t *testing.T) {
	l := useApplyLab(t)
	node, file := l.Node1, l.Shared("apply.yaml")
	before := node.Sh(t, applyState)

	server := node.Start(t, "ibv_rc_pingpong -d rxe0 -g 1")
	Eventually(t, "a queue pair", func() bool { return strings.Contains(node.Sh(t, "rdma resource show qp"), "type RC") })
	wantText(t, node.Run(t, "rocectl apply -d /lab/apply.yaml --yes").Want(t, 1).Stdout, "rxe0 is in use")
	server.Stop()

	// ssh now goes through the rail, and sudo hides the connection from rocectl's own environment.
	l.ConfigureSSH(t, "Host node1\nUser sudoer\nHostName "+node.Address)
	l.Sh(t, "ip address add 10.78.0.1/24 dev fabric")
	t.Cleanup(func() { _ = l.setUp("ip address delete 10.78.0.1/24 dev fabric") })
	slurm := StartSlurm(t)
	slurm.Serve(t, l.Namespace)
	job := slurm.Submit(t, "sleep 600")
	wantText(t, l.Rocectl(t, "apply", "-d", file, "-w", "node1", "--sudo", "--yes").Want(t, 1).Stdout,
		"rxe0 carries this SSH connection", "Slurm job "+job+" holds the node")
	wantState(t, node, "after refusals", before)
}

func TestApplyToAFleet(t *testing.T) {
	l := useApplyLab(t)
	file := l.Shared("apply.yaml")
	before := l.Node1.Sh(t, "echo 1 >/sys/module/memdcb/parameters/refuse\n"+applyState)
	wantText(t, l.Rocectl(t, "apply", "-d", file, "-w", Hosts, "--yes").Want(t, 1).Stdout,
		"node1: a change failed, and all were undone", "the driver refused", "node2: not started")
	wantState(t, l.Node1, "after a failure", before)
	wantState(t, l.Node2, "after a failure", before)
	wantText(t, l.Rocectl(t, "preflight", "-d", file, "-w", Hosts, "--timeout", "3m").Want(t, 0).Stdout, "2 of 2 hosts would fail", "node[1-2]: fail: qos-trust")

	l.Node1.Sh(t, "echo 0 >/sys/module/memdcb/parameters/refuse")
	l.Node2.Sh(t, "rm /usr/local/bin/rocectl")
	wantText(t, l.Rocectl(t, "apply", "-d", file, "-w", Hosts, "--yes").Want(t, 0).Stdout, "node[1-2]: made 6 changes")
	wantText(t, l.Node2.Sh(t, applyState), "3:on", "26:3")
	l.Install(t)
	l.Rocectl(t, "rollback", "-w", Hosts, "--yes").Want(t, 0)
	wantState(t, l.Node2, "after rollback", before)
}
