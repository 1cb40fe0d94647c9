// Package probetest writes a host's sys and proc trees for tests, laid out as mlx5 lays them out.
// Netlink and ethtool have no files, so trust, PFC and pause counters are unknown in such a tree.
package probetest

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// GIDSlots is the size of each port's GID table.
const GIDSlots = 255

// Host is a tree to give the probe as its root.
type Host struct {
	Root string
	tb   testing.TB
}

// New writes a healthy host on OFED, gpu07, into a temporary folder. Its NICs are mlx5_N on ethN at 400G with
// MTU 9000, traffic class 106, CNP DSCP 48, ECN on every priority, and 10.N.0.7 at GID index 3.
func New(tb testing.TB, nics int) *Host { return NewAt(tb, tb.TempDir(), nics) }

// NewAt is New in a given folder.
func NewAt(tb testing.TB, root string, nics int) *Host {
	tb.Helper()
	h := &Host{root, tb}
	h.WriteAll("proc/sys/kernel", "hostname", "gpu07", "osrelease", "6.8.0", "random/boot_id", "5f0c2f4e-8d1b-4b7a-9a51-0c3e7d2b6f10")
	h.WriteAll("proc", "1/comm", "systemd", "2/comm", "kthreadd")
	h.Write("sys/module/nvidia_peermem/version", "570.86.15")
	h.Write("sys/bus/pci/drivers/mlx5_core/uevent", "")
	h.sysctls("all")
	for n := range nics {
		h.nic(n)
	}
	return h
}

// Function returns the folder of a NIC's PCI function. Three bridges lie above it.
func Function(nic int) string {
	bus := 0x10 + 8*nic
	return fmt.Sprintf("sys/devices/pci0000:%02x/0000:%02[1]x:01.0/0000:%02x:00.0/0000:%02x:00.0/0000:%02x:00.0", bus, bus+1, bus+2, bus+3)
}

// Write replaces a file, given by its path below the root, with one line.
func (h *Host) Write(path, value string) { h.write(path, []byte(value+"\n")) }

// WriteAll writes pairs of a name below folder and its value.
func (h *Host) WriteAll(folder string, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		h.Write(folder+"/"+pairs[i], pairs[i+1])
	}
}

// Remove deletes a file, link or folder.
func (h *Host) Remove(path string) { h.must(os.RemoveAll(filepath.Join(h.Root, path))) }

// Link makes a relative symbolic link. Neither path may pass through another link.
func (h *Host) Link(path, target string) {
	relative, err := filepath.Rel(filepath.Dir(path), target)
	h.must(err)
	h.must(os.MkdirAll(filepath.Join(h.Root, filepath.Dir(path)), 0o755))
	h.must(os.Symlink(relative, filepath.Join(h.Root, path)))
}

// SetACS turns peer-to-peer redirection on or off at a bridge, given by its folder.
func (h *Host) SetACS(bridge string, redirects bool) {
	space := make([]byte, 4096)
	binary.LittleEndian.PutUint32(space[0x100:], 0x148<<20|0x0001) // error reporting, then ACS
	binary.LittleEndian.PutUint32(space[0x148:], 0x000d)
	if redirects {
		space[0x148+6] = 0x1d
	}
	h.write(bridge+"/config", space)
}

func (h *Host) write(path string, content []byte) {
	path = filepath.Join(h.Root, path)
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, content, 0o644))
}

func (h *Host) must(err error) {
	if err != nil {
		h.tb.Helper()
		h.tb.Fatal(err)
	}
}

func (h *Host) sysctls(netdev string) {
	h.WriteAll("proc/sys/net/ipv4/conf/"+netdev, "arp_announce", "2", "arp_filter", "0", "arp_ignore", "1", "rp_filter", "2")
}

func (h *Host) nic(n int) {
	function, hca, netdev := Function(n), fmt.Sprint("mlx5_", n), fmt.Sprint("eth", n)
	for at, class := function, "0x020000"; filepath.Dir(at) != "sys/devices"; at, class = filepath.Dir(at), "0x060400" {
		h.WriteAll(at, "class", class, "numa_node", strconv.Itoa(n/4), "current_link_speed", "32.0 GT/s PCIe", "max_link_speed", "32.0 GT/s PCIe",
			"current_link_width", "16", "max_link_width", "16")
		h.SetACS(at, false)
		h.Link("sys/bus/pci/devices/"+filepath.Base(at), at)
	}
	h.WriteAll(function, "sriov_numvfs", "0", "roce_enable", "1")
	h.Link(function+"/driver", "sys/bus/pci/drivers/mlx5_core")

	link := function + "/net/" + netdev
	h.Link("sys/class/net/"+netdev, link)
	h.Link(link+"/device", function)
	h.WriteAll(link, "mtu", "9000", "operstate", "up", "carrier", "1", "flags", "0x1003", "speed", "400000",
		"address", fmt.Sprintf("02:00:00:00:07:%02x", n), "uevent", "INTERFACE="+netdev)
	h.WriteAll(link+"/ecn", "roce_np/cnp_dscp", "48", "roce_np/cnp_802p_prio", "6", "roce_np/min_time_between_cnps", "4",
		"roce_rp/rpg_ai_rate", "5", "roce_rp/rpg_hai_rate", "50", "roce_rp/rpg_time_reset", "300")
	for priority := range 8 {
		h.WriteAll(link+"/ecn", fmt.Sprint("roce_np/enable/", priority), "1", fmt.Sprint("roce_rp/enable/", priority), "1")
	}
	h.sysctls(netdev)

	device := function + "/infiniband/" + hca
	h.Link("sys/class/infiniband/"+hca, device)
	h.Link(device+"/device", function)
	h.WriteAll(device, "fw_ver", "28.43.1014", "board_id", "MT_0000000838", "hca_type", "MT4129",
		"node_guid", fmt.Sprintf("0200:0003:0000:07%02x", n), "tc/1/traffic_class", "Global tclass=106")
	port := device + "/ports/1"
	h.WriteAll(port, "link_layer", "Ethernet", "state", "4: ACTIVE", "phys_state", "5: LinkUp", "rate", "400 Gb/sec (4X NDR)")
	h.WriteAll(port+"/counters", "port_xmit_data", "1000", "port_rcv_data", "1000", "port_xmit_packets", "10", "port_rcv_packets", "10", "link_downed", "0")
	h.WriteAll(port+"/hw_counters", "lifespan", "10", "out_of_sequence", "0", "packet_seq_err", "0", "local_ack_timeout_err", "0",
		"np_ecn_marked_roce_packets", "0", "np_cnp_sent", "0", "rp_cnp_handled", "0", "rp_cnp_ignored", "0")
	h.gids(port, netdev, n)
}

func (h *Host) gids(port, netdev string, n int) {
	const occupied = 4
	addresses := []string{fmt.Sprintf("fe80:0000:0000:0000:0000:00ff:fe00:07%02x", n), fmt.Sprintf("0000:0000:0000:0000:0000:ffff:0a%02x:0007", n)}
	for i := range occupied {
		index := strconv.Itoa(i)
		h.WriteAll(port, "gids/"+index, addresses[i/2], "gid_attrs/types/"+index, []string{"IB/RoCE v1", "RoCE v2"}[i%2], "gid_attrs/ndevs/"+index, netdev)
	}
	for i := occupied; i < GIDSlots; i++ {
		h.must(os.WriteFile(filepath.Join(h.Root, port, "gids", strconv.Itoa(i)), []byte("0000:0000:0000:0000:0000:0000:0000:0000\n"), 0o644))
	}
}
