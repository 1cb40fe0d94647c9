package kernelfs

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/factpath"
)

var origin = &fabric.Origin{Source: "test"}

// factsOf reads lines of "path: content" and "path -> target".
func factsOf(tb testing.TB, files string) factpath.Facts {
	tb.Helper()
	d := &fabric.Device{Name: "n1"}
	r := New(d, fabric.Moment{})
	for line := range strings.Lines(files) {
		if name, target, isLink := strings.Cut(strings.TrimSpace(line), " -> "); isLink {
			r.Link(name, target, origin)
		} else if name, content, isFile := strings.Cut(strings.TrimLeft(line, "\t"), ": "); isFile {
			r.File(name, content, origin)
		}
	}
	r.Close()
	return factpath.OfDevice(tb, d)
}

var cases = []struct{ name, files, want string }{
	{"a port", `
		/sys/class/infiniband/mlx5_0/ports/2/state: 4: ACTIVE
		/sys/class/infiniband/mlx5_0/ports/2/rate: 400 Gb/sec (4X NDR)
		/sys/class/infiniband/mlx5_0/tc/2/traffic_class: Global tclass=106
		/sys/kernel/config/rdma_cm/mlx5_0/ports/2/default_roce_mode: RoCE v2
		/sys/class/infiniband/mlx5_0/ports/2/gid_attrs/types/3: RoCE v2
		/sys/class/infiniband/mlx5_0/ports/2/gids/3: 0000:0000:0000:0000:0000:ffff:0a00:0011
		/sys/class/infiniband/mlx5_0/ports/2/gids/4: 0000:0000:0000:0000:0000:0000:0000:0000`, `
		rdma.mlx5_0/2.up = true
		rdma.mlx5_0/2.rate_mbps = 400000
		rdma.mlx5_0/2.traffic_class = 106
		rdma.mlx5_0/2.cm_version = 2
		rdma.mlx5_0/2.gids.*.addr = 1 x 10.0.0.17
		rdma.mlx5_0/2.gids.*.version = 1 x
		rdma.mlx5_0/2.gids.complete = -`},
	{"a counter twice is two samples", `
		/sys/class/infiniband/mlx5_0/ports/1/hw_counters/lifespan: 10
		/sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_sequence: 1
		/sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_sequence: 7`, `
		rdma.mlx5_0/1.samples.0.lifespan = -
		rdma.mlx5_0/1.samples.0.out_of_sequence = 1
		rdma.mlx5_0/1.samples.1.out_of_sequence = 7`},
	{"what the kernel does not know", `
		/sys/class/net/eth0/speed: -1
		/sys/class/net/eth0/operstate: unknown
		/sys/class/net/*/mtu: 9000
		/sys/bus/pci/devices/0000:18:00.2/current_link_width: 63`, `* = 0 x`},
	{"congestion control under both drivers' names", `
		/sys/class/net/eth0/ecn/roce_rp/enable/3: 1
		/sys/class/net/eth0/ecn/roce_np/cnp_dscp: 48
		/sys/kernel/debug/mlx5/0000:18:00.0/cc_params/rp_ai_rate: 5`, `
		interfaces.eth0.congestion.react.3 = true
		interfaces.eth0.congestion.cnp_dscp = 48
		interfaces.0000:18:00.0.congestion.params.rpg_ai_rate = 5`},
	{"links", `
		/sys/class/net/eth0/device/current_link_speed: 32.0 GT/s PCIe
		/sys/class/net/eth0 -> ../../devices/pci0000:15/0000:15:01.0/0000:16:00.0/0000:18:00.0/net/eth0
		/sys/class/net/eth0/master -> ../bond0
		/sys/class/net/eth1/master -> ../br0
		/sys/class/net/bond0.10/lower_bond0 -> ../bond0`, `
		pci.0000:18:00.0.speed_gts = 32
		pci.0000:18:00.0.parent = 0000:16:00.0
		pci.0000:15:01.0.root_port = true
		pci.0000:16:00.0.root_port = 0
		interfaces.eth0.master = bond0
		interfaces.eth1.master = -
		interfaces.bond0.10.lower = bond0`},
	{"sysctl", `/proc/sys/net/ipv4/conf/eth0.10/rp_filter: 2`, `sysctl.net.ipv4.conf.eth0/10.rp_filter = 2`},
}

func TestFiles(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { factsOf(t, c.files).Check(t, c.want) })
	}
}

func TestEverySlotMakesATableComplete(t *testing.T) {
	var files strings.Builder
	for slot := range smallestTable {
		fmt.Fprintf(&files, "/sys/class/infiniband/rxe0/ports/1/gids/%d: 0000:0000:0000:0000:0000:0000:0000:0000\n", slot)
	}
	factsOf(t, files.String()).Check(t, "rdma.rxe0/1.gids.complete = true")
}

// configSpace has one extended capability, ACS, whose next pointer leads back to itself.
func configSpace(control byte) []byte {
	space := make([]byte, 0x1000)
	binary.LittleEndian.PutUint32(space[0x100:], 0x100<<20|0x0d)
	space[0x106] = control
	return space
}

func TestACS(t *testing.T) {
	for want, space := range map[string][]byte{"true": configSpace(0x1d), "0": configSpace(0x01), "-": configSpace(0x1d)[:64]} {
		d := new(fabric.Device)
		New(d, fabric.Moment{}).Config("0000:16:00.0", space, origin)
		factpath.OfDevice(t, d).Check(t, "pci.0000:16:00.0.acs_redirects = "+want)
	}
}

func FuzzFiles(f *testing.F) {
	for _, c := range cases {
		f.Add(c.files)
	}
	f.Fuzz(func(t *testing.T, files string) { factsOf(t, files) })
}

func FuzzConfig(f *testing.F) {
	f.Add(configSpace(0x1d))
	f.Fuzz(func(t *testing.T, space []byte) {
		d := new(fabric.Device)
		if told := New(d, fabric.Moment{}).Config("0000:16:00.0", space, origin); told != d.PCI.Find("0000:16:00.0").Redirects.Has() {
			t.Errorf("it returned %t, which its facts contradict", told)
		}
	})
}
