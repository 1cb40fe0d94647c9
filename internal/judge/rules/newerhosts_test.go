package rules_test

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"rocectl/internal/collect/probe"
	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
)

type tree = probetest.Host

const noGID = "0000:0000:0000:0000:0000:0000:0000:0000"

// said gives each finding with its places and the commands of its fix.
func said(e *fabric.Evidence, d *design.Design) string {
	var lines []string
	for _, f := range rules.Run(baseline.New(fabric.Resolve(e), d), time.Time{}).Findings {
		line := fmt.Sprint(f.Severity, " ", f.Rule, f.Where)
		if f.Rule == "pcie-acs" {
			line += " " + f.Fix[1].Command
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func dropAddress(h *tree, nic int) {
	h.WriteAll(fmt.Sprintf("sys/class/infiniband/mlx5_%d/ports/1/gids", nic), "2", noGID, "3", noGID)
}

func hideNetdev(h *tree, nic int) {
	h.Remove(fmt.Sprint("sys/class/net/eth", nic))
	h.Remove(probetest.Function(nic) + "/net")
}

func hideDevice(h *tree, nic int) {
	h.Remove(fmt.Sprint("sys/class/infiniband/mlx5_", nic))
	h.Remove(probetest.Function(nic) + "/infiniband")
}

// makeVF turns NIC 2 into a virtual function of NIC 1, which then has no address or class of its own.
func makeVF(h *tree) {
	h.Link(probetest.Function(2)+"/physfn", probetest.Function(1))
	h.Write(probetest.Function(1)+"/sriov_numvfs", "1")
	h.Write("sys/class/infiniband/mlx5_1/tc/1/traffic_class", "")
	dropAddress(h, 1)
}

func setLink(h *tree, folder string, values ...string) {
	h.WriteAll(folder, "current_link_width", values[0], "max_link_width", values[1])
}

func TestNewerHosts(t *testing.T) {
	second := probetest.Function(1)
	downstream := path.Dir(second)
	upstream := path.Dir(downstream)
	root := path.Dir(upstream)
	daemon := func(h *tree, pid, device string) {
		h.WriteAll("proc/"+pid, "comm", "doca_spcx_cc", "cmdline", "doca_spcx_cc\x00--device\x00"+device+"\x00")
	}
	for _, c := range []struct {
		name, profile, want string
		change              func(*tree)
	}{
		{"healthy", "", "", func(*tree) {}},
		{"every rail gone", "", "error device-missing[gpu07:mlx5_0 gpu07:mlx5_1]", func(h *tree) {
			for nic := range 2 {
				hideDevice(h, nic)
			}
		}},
		{"a netdev in a pod", "", "", func(h *tree) {
			hideNetdev(h, 1)
			dropAddress(h, 1)
			h.WriteAll("sys/class/infiniband/mlx5_1/ports/1/gids", "0", noGID, "1", noGID)
			h.Remove("sys/class/infiniband/mlx5_1/ports/1/gid_attrs")
		}},
		{"a netdev that is named in its pod like one of the host", "", "", func(h *tree) {
			h.Remove("sys/class/net/eth1")
			h.Remove(second + "/net/eth1")
			h.WriteAll("sys/class/infiniband/mlx5_1/ports/1/gid_attrs/ndevs", "0", "eth2", "1", "eth2", "2", "eth2", "3", "eth2")
			h.Write("sys/class/net/eth2/mtu", "1500")
		}},
		{"a whole NIC in a pod", "", "", func(h *tree) { hideNetdev(h, 1); hideDevice(h, 1) }},
		{"an RDMA device in a pod", "", "", func(h *tree) {
			hideDevice(h, 1)
			h.Write("sys/class/infiniband_verbs/uverbs1/ibdev", "mlx5_1")
		}},
		{"a NIC in a pod does not stand for a rail that is gone", "", "error device-missing[gpu07:mlx5_1]", func(h *tree) {
			hideDevice(h, 1)
			hideNetdev(h, 2)
			hideDevice(h, 2)
			h.WriteAll("sys/class/infiniband_verbs", "uverbs0/ibdev", "mlx5_0", "uverbs2/ibdev", "mlx5_2")
		}},
		{"a NIC whose driver let go", "", "error device-missing[gpu07:mlx5_1]", func(h *tree) {
			hideNetdev(h, 1)
			hideDevice(h, 1)
			h.Remove(second + "/driver")
		}},
		{"no address and no VFs", "", "error gid-none[gpu07:mlx5_1/1]", func(h *tree) { dropAddress(h, 1) }},
		{"RoCE on a VF", "", "", makeVF},
		{"a VF that waits for a pod", "", "", func(h *tree) {
			makeVF(h)
			dropAddress(h, 2)
			h.Write("sys/class/infiniband/mlx5_2/ports/1/state", "1: DOWN")
		}},
		{"a VF's class is judged", "", "error qos-tos[gpu07:mlx5_2/1]", func(h *tree) {
			makeVF(h)
			h.Write("sys/class/infiniband/mlx5_2/tc/1/traffic_class", "Global tclass=26")
		}},
		{"representors", "", "", func(h *tree) {
			makeVF(h)
			h.Remove("sys/class/infiniband/mlx5_1/ports/1/gids")
			for _, number := range []string{"2", "3"} {
				h.WriteAll("sys/class/infiniband/mlx5_1/ports/"+number, "link_layer", "Ethernet", "state", "1: DOWN")
			}
		}},
		{"a second port with a GID table is a rail", "", "error link-down[gpu07:mlx5_1/2]", func(h *tree) {
			h.WriteAll("sys/class/infiniband/mlx5_1/ports/2", "link_layer", "Ethernet", "state", "1: DOWN", "gids/0", noGID)
		}},
		{"an uplink at the best of its root port", "", "", func(h *tree) { setLink(h, upstream, "8", "16"); setLink(h, root, "8", "8") }},
		{"an uplink that lost lanes", "", "error pcie-degraded[gpu07:mlx5_1/1]", func(h *tree) {
			setLink(h, upstream, "8", "16")
			setLink(h, root, "8", "16")
		}},
		{"lost lanes under a virtual bridge", "", "error pcie-degraded[gpu07:mlx5_1/1]", func(h *tree) {
			setLink(h, second, "8", "16")
			setLink(h, downstream, "1", "1")
		}},
		{"ACS names its bridge", "", "warning pcie-acs[gpu07] setpci -s 0000:1a:00.0 ECAP_ACS+0x6.w=0000", func(h *tree) { h.SetACS(downstream, true) }},
		{"Data Direct needs ACS", "", "", func(h *tree) {
			h.SetACS(downstream, true)
			h.WriteAll("sys/class/infiniband", "mlx5_0/hca_type", "MT4131", "mlx5_1/hca_type", "MT4131")
		}},
		{"a daemon for each NIC", "spectrum-x", "", func(h *tree) { daemon(h, "70", "mlx5_0"); daemon(h, "71", "mlx5_1") }},
		{"one daemon of two", "spectrum-x", "error spx-cc-off[gpu07:mlx5_1/1]", func(h *tree) { daemon(h, "70", "mlx5_0") }},
		{"a script may set the class later", "lossless\nqos: {marked_by: job}", "warning qos-tos[gpu07:mlx5_0/1 gpu07:mlx5_1/1]", func(h *tree) {
			h.WriteAll("sys/class/infiniband", "mlx5_0/tc/1/traffic_class", "", "mlx5_1/tc/1/traffic_class", "")
			h.WriteAll("proc/80", "environ", "NCCL_DEBUG=WARN\x00", "maps", "/usr/lib/libibverbs.so.1")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := "version: 1\nprofile: " + cmp.Or(c.profile, "lossless") + "\nhosts:\n  - {names: gpu07, rails: 'mlx5_[0-1]'}\n"
			d, err := design.Parse("fabric.yaml", strings.NewReader(text), nil)
			if err != nil {
				t.Fatal(err)
			}
			h := probetest.New(t, 3)
			c.change(h)
			e, err := probe.Probe{Root: h.Root}.Within(d).Read(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := said(e, d); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNewerHostsAsPasted(t *testing.T) {
	const (
		twoRails = `root@n1:~# rdma link
link rail0/1 state ACTIVE physical_state LINK_UP netdev p0
link rail1/1 state ACTIVE physical_state LINK_UP netdev p1
`
		noGDR = `n1:7:9 [0] NCCL INFO NET/IB : Using [0]rail0:1/RoCE [RO]; OOB eth0:192.0.2.1<0>
n1:7:9 [0] NCCL INFO Channel 00/0 : 1[0] -> 0[0] [receive] via NET/IB/0
`
		slot = `root@n1:~# grep -H . /sys/class/infiniband/rail0/device/*_link_*
/sys/class/infiniband/rail0/device/current_link_speed:16.0 GT/s PCIe
/sys/class/infiniband/rail0/device/current_link_width:8
/sys/class/infiniband/rail0/device/max_link_speed:16.0 GT/s PCIe
/sys/class/infiniband/rail0/device/max_link_width:8
`
		perftest = `root@n1:~# cat /sys/class/infiniband/rail0/ports/1/rate
200 Gb/sec (4X HDR)
root@n1:~# ib_write_bw -d rail0 --report_gbits n2
                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : rail0
 #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]
 65536      5000             98.10              98.02  		   0.186
`
	)
	for name, c := range map[string]struct{ text, want string }{
		"representors": {twoRails + "link rail1/2 state ACTIVE physical_state LINK_UP netdev p1_0\n" +
			"link rail1/3 state DOWN physical_state DISABLED\nlink rail1/4 state DOWN physical_state DISABLED\n", ""},
		"one daemon of two": {twoRails + "root@n1:~# pgrep -a doca_spcx_cc\n70 /opt/doca_spcx_cc -d rail0\n", "warning spx-cc-off[n1:rail1/1]"},
		"no GPUDirect":      {"root@n1:~# nvidia-smi -L\nGPU 0: NVIDIA H100 (UUID: GPU-1)\nroot@n1:~# cat job.log\n" + noGDR, "warning gpudirect-off[n1]"},
		"GB10 has none":     {"root@n1:~# nvidia-smi -L\nGPU 0: NVIDIA GB10 (UUID: GPU-1)\nroot@n1:~# cat job.log\n" + noGDR, ""},
		"half the link":     {perftest, "warning bandwidth-low[n1:rail0/1]"},
		"all of the slot":   {slot + perftest, ""},
		"per-iteration columns": {"# nThread 1 nGpus 1\n" +
			" 8589934592 2147483648 float sum -1  50000 171.80 300.65 0  49001.5 51000.2 49999.9 1.20  50010 171.76 300.59 0  49000.1 51000.7 50009.8 1.10\n", ""},
		"wrong values in place": {"# nThread 1 nGpus 1\n" +
			" 8589934592 2147483648 float sum -1  50000 171.80 300.65 0  50010 171.76 300.59 6\n", "error benchmark-failed[n1]"},
	} {
		e, err := intake.Stream("paste", "n1", strings.NewReader(c.text))
		if err != nil {
			t.Fatal(name, err)
		}
		if got := said(e, nil); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFaultOnSeveralHostsOfFive(t *testing.T) {
	links := func(n int) string {
		text := "rdma link\n"
		for i := range n {
			text += fmt.Sprintf("link rail%d/1 state ACTIVE physical_state LINK_UP netdev p%[1]d\n", i)
		}
		return text
	}
	crc := func(n int) string {
		return fmt.Sprintf("ethtool -S p0\nNIC statistics:\n rx_packets_phy: 9\n rx_crc_errors_phy: %d\n", n)
	}
	lanes := func(n int) string {
		return fmt.Sprintf("lspci -vv -s 3b:00.0\n3b:00.0 Ethernet controller: Mellanox Technologies MT2910\n"+
			"\t\tLnkCap:\tPort #0, Speed 32GT/s, Width x16\n\t\tLnkSta:\tSpeed 32GT/s, Width x%d\n", n)
	}
	for name, c := range map[string]struct {
		faulty          int
		bad, good, want string
	}{
		"an empty listing":   {1, links(0), links(2), "error device-missing[n1:rail0/1 n1:rail1/1]"},
		"no devices found":   {1, "ibv_devinfo\nNo IB devices found\n", links(2), "error device-missing[n1:rail0/1 n1:rail1/1]"},
		"two lack a NIC":     {2, links(3), links(4), "warning device-missing[n1:rail3/1 n2:rail3/1]"},
		"two dirty links":    {2, crc(9_000_000), crc(0), "warning link-errors[n1:p0 n2:p0]"},
		"lanes, from lspci":  {1, lanes(4), lanes(16), "error pcie-degraded[n1]"},
		"lanes, on them all": {5, lanes(8), "", "warning pcie-degraded[n1 n2 n3 n4 n5]"},
	} {
		var paste string
		for i := range 5 {
			paste += fmt.Sprintf("root@n%d:~# %s", i+1, map[bool]string{true: c.bad, false: c.good}[i < c.faulty])
		}
		e, err := intake.FS(t.Context(), fstest.MapFS{"paste.txt": {Data: []byte(paste)}}, "ticket")
		if err != nil {
			t.Fatal(name, err)
		}
		if got := said(e, nil); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
