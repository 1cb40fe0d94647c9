package probe

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

func read(t *testing.T, p Probe) (*fabric.Device, *fabric.Evidence) {
	t.Helper()
	e, err := p.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return fabric.Resolve(e).Devices[0], e
}

func want[T comparable](t *testing.T, f fabric.Fact[T], value T) {
	t.Helper()
	if !f.Has() || f.Value != value {
		t.Errorf("got %+v, want %v", f, value)
	}
}

func TestOFEDHost(t *testing.T) {
	h := probetest.New(t, 2)
	h.SetACS(filepath.Dir(probetest.Function(1)), true)
	h.WriteAll("sys/class/infiniband/mlx5_1/ports/1", "gids/200", "0000:0000:0000:0000:0000:ffff:0a09:0007", "gid_attrs/types/200", "RoCE v2")
	h.Write("sys/class/infiniband/mlx5_0/tc/1/traffic_class", "")
	h.Write("sys/kernel/config/rdma_cm/mlx5_1/ports/1/default_roce_tos", "104")
	h.Write("etc/nccl.conf", "NCCL_IB_GID_INDEX=3")
	d, e := read(t, Probe{Root: h.Root})
	if d.Name != "gpu07" || d.Kind != fabric.Host || len(d.Ports()) != 2 || len(e.Problems) > 0 {
		t.Fatalf("%s %s has ports %v and problems %v", d.Kind, d.Name, d.Ports(), e.Problems)
	}
	p := d.Port("eth1")
	want(t, p.Speed(), 400_000)
	want(t, p.Payload(), 4096)
	want(t, p.PCI(), "0000:1b:00.0")
	want(t, p.HCA.Firmware, "28.43.1014")
	want(t, p.RDMA.TrafficClass, 106)
	want(t, p.RDMA.CMToS, 104)
	want(t, p.Wire.Driver, "mlx5_core")
	want(t, p.Wire.Congestion.CNPDSCP, 48)
	want(t, p.Wire.Congestion.React[3], true)
	want(t, p.Wire.Firmware["enable_roce"], "true")
	want(t, d.PCI["0000:1b:00.0"].Parent, "0000:1a:00.0")
	want(t, d.PCI["0000:1a:00.0"].Redirects, true)
	want(t, d.PCI["0000:19:00.0"].Redirects, false)
	want(t, d.PCI["0000:18:01.0"].Width, 16)
	want(t, d.Sysctl["net.ipv4.conf.eth1.arp_ignore"], 1)
	want(t, d.PeerMemory, true)
	want(t, d.CCDaemon, false)
	want(t, d.Processes[fabric.ConfFile].Env["NCCL_IB_GID_INDEX"], "3")
	if gids := p.RDMA.GIDs.Value; !gids.Complete || len(gids.Entries) != 5 || gids.Entries[4].Index != 200 {
		t.Errorf("GIDs: %v", gids)
	}
	if other := d.Port("mlx5_0").RDMA; other.TrafficClass.Status != fabric.Unset || !other.CMToS.Unknown() || !p.Wire.QoS.Trust.Unknown() {
		t.Errorf("an empty class, or what no file tells, has a value: %+v", other)
	}
	if at := p.MTU().Origin; at.String() != "gpu07:/sys/class/net/eth1/mtu" || at.Text != "9000" {
		t.Errorf("origin: %+v", at)
	}
}

func TestInboxDriver(t *testing.T) {
	h := probetest.New(t, 1)
	h.Remove("sys/class/net/eth0/ecn")
	h.Remove("sys/class/infiniband/mlx5_0/tc")
	h.WriteAll("sys/kernel/debug/mlx5/0000:13:00.0/cc_params", "np_cnp_dscp", "46", "rp_ai_rate", "7")
	d, _ := read(t, Probe{Root: h.Root})
	p := d.Port("mlx5_0")
	want(t, p.Wire.Congestion.CNPDSCP, 46)
	want(t, p.Wire.Congestion.Params["rpg_ai_rate"], 7)
	if p.RDMA.TrafficClass.Status != fabric.Unsupported || !p.Wire.Congestion.React[3].Unknown() {
		t.Errorf("class %+v, ECN %+v", p.RDMA.TrafficClass, p.Wire.Congestion.React)
	}
}

func TestVirtualFunctionHasItsPFsWire(t *testing.T) {
	h := probetest.New(t, 2)
	h.Link(probetest.Function(1)+"/physfn", probetest.Function(0))
	d, _ := read(t, Probe{Root: h.Root, Devices: []string{"mlx5_1"}})
	if p := d.Port("mlx5_1"); p.WireName != "eth0" || !p.Wire.Congestion.CNPDSCP.Has() {
		t.Errorf("its wire is %s", p.WireName)
	}
}

// hang turns a file into one that blocks its reader until the test ends.
func hang(t *testing.T, h *probetest.Host, path string) {
	t.Helper()
	h.Remove(path)
	path = filepath.Join(h.Root, path)
	if err := syscall.Mkfifo(path, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if f, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			f.Close()
		}
	})
}

func TestOtherDevicesAreNotRead(t *testing.T) {
	h := probetest.New(t, 2)
	hang(t, h, "sys/class/infiniband/mlx5_0/fw_ver")
	h.Link("sys/class/net/eth1.7/lower_eth1", probetest.Function(1)+"/net/eth1")
	for _, name := range []string{"mlx5_1", "mlx5_1/1", "mlx5_1:1", "eth1", "eth1.7", "1b:00.0"} {
		d, e := read(t, Probe{Root: h.Root, Devices: []string{name}})
		if len(e.Problems) > 0 || !d.Port("mlx5_1").MTU().Has() || d.Port("mlx5_0").MTU().Has() {
			t.Errorf("%s: problems %v, netdevs %v", name, e.Problems, d.Interfaces.Names())
		}
	}
}

func TestBadDeviceCostsOnlyItself(t *testing.T) {
	h := probetest.New(t, 3)
	hang(t, h, "sys/class/infiniband/mlx5_0/ports/1/rate")
	h.Remove("sys/class/net/eth1/mtu")
	h.Write("sys/class/net/eth1/mtu/folder", "")
	// The second reading would take an hour if it waited for the same device again.
	for _, timeout := range []time.Duration{2 * time.Second, time.Hour} {
		d, e := read(t, Probe{Root: h.Root, Timeout: timeout})
		want(t, d.Port("mlx5_1").Speed(), 400_000)
		want(t, d.Port("mlx5_2").MTU(), 9000)
		if got := fmt.Sprint(e.Problems); d.Port("mlx5_0") == nil || !regexp.MustCompile(`^\[gpu07: mlx5_0 gave no answer.* gpu07: reading /sys/class/net/eth1/mtu: is a directory]$`).MatchString(got) {
			t.Errorf("problems: %s", got)
		}
	}
}

func TestSampleGivesRises(t *testing.T) {
	e, err := Probe{Root: probetest.New(t, 1).Root}.Sample(t.Context(), time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	p := fabric.Resolve(e).Devices[0].Port("mlx5_0")
	if rise := counter.Read(p).Rise(counter.NAKs); !rise.Known || rise.Over < time.Millisecond || !p.MTU().Has() {
		t.Errorf("rise %+v", rise)
	}
}

func TestJobs(t *testing.T) {
	h := probetest.New(t, 1)
	process := func(pid, maps, caps string, env ...string) {
		h.WriteAll("proc/"+pid, "environ", strings.Join(env, "\x00")+"\x00", "maps", maps, "status", "CapEff:\t"+caps,
			"limits", "Max locked memory         65536                65536                bytes")
	}
	const verbs = "7f /usr/lib/libibverbs.so.1\n7f /usr/lib/libnccl.so.2.21.5"
	process("10", "", "0", "SLURM_JOB_ID=7", "NCCL_DEBUG=WARN")
	process("11", verbs, "0", "SLURM_JOB_ID=7", "NCCL_IB_TC=106", "HF_TOKEN=hunter2", "NCCL_AUTH_TOKEN=hunter2", "HOME=/home/hunter2")
	process("12", verbs, "0", "SLURM_JOB_ID=7", "NCCL_IB_TC=106")
	process("20", verbs, "4000", "SLURM_JOB_ID=8", "NCCL_IB_TC=96", "NCCL_CONF_FILE=/job.conf", "NCCL_STORE=redis://me:hunter2@store")
	process("30", "", "0", "SLURM_JOB_ID=9")
	process("31", "", "0", "SLURM_JOB_ID=9", "SLURM_STEP_ID=0")
	process("40", verbs, "0", "PATH=/bin")
	h.Write("proc/20/root/job.conf", "NCCL_IB_TC=0\nNCCL_IB_HCA=mlx5")
	for job, pids := range map[string]string{"": "[11 20]", "7": "[11]", "9": "[31]", "5": "[]"} {
		if d, _ := read(t, Probe{Root: h.Root, JobIDs: strings.Fields(job)}); fmt.Sprint(d.Processes.Names()) != pids {
			t.Errorf("job %q has processes %v, want %s", job, d.Processes.Names(), pids)
		}
	}
	d, e := read(t, Probe{Root: h.Root})
	want(t, d.Processes["11"].Memlock, 65536)
	want(t, d.Processes["11"].Version, "2.21.5")
	want(t, d.Processes["11"].Job, "7")
	want(t, d.Processes["20"].Memlock, roce.Unlimited)
	want(t, d.Processes["20"].Env["NCCL_IB_TC"], "96")
	want(t, d.Processes["20"].Env["NCCL_IB_HCA"], "mlx5")
	var file bytes.Buffer
	if err := e.Write(&file); err != nil || strings.Contains(file.String(), "hunter2") {
		t.Errorf("the snapshot holds another variable, or: %v", err)
	}
}

func TestRingCountersSparePortCounters(t *testing.T) {
	ring := regexp.MustCompile(`^(` + RingCounter + `)`)
	for _, table := range counter.Tables {
		for _, def := range table.Counters {
			if name := strings.ReplaceAll(def.Name, counter.Each, "3"); ring.MatchString(name) && table.Vendor != "cumulus" {
				t.Errorf("%s's %s would be dropped", table.Vendor, name)
			}
		}
	}
	for _, name := range []string{"rx12_packets", "ch0_poll", "tx_queue_3_bytes", "[0]: rx_discards", "ptp_tx0_bytes"} {
		if !ring.MatchString(name) {
			t.Errorf("%s would be kept", name)
		}
	}
}

func BenchmarkSettingsOf8NICs(b *testing.B) {
	p := Probe{Root: probetest.New(b, 8).Root, Parts: Settings}
	for b.Loop() {
		if _, err := p.Read(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
