package fakefleet

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/roce"
)

const (
	maxClockMHz = 1980
	firmware    = "28.43.2026"
	gpuModel    = "NVIDIA H100 80GB HBM3"
	// spareNetdev is a storage NIC that was never cabled. Its RDMA device follows the rails'.
	spareNetdev = "enp218s0np0"
)

// session writes one host's transcript.
type session struct {
	transcript
	*Fleet
	host *device
}

func (f *Fleet) hostTranscript(h *device) []byte {
	s := &session{transcript{prompt: "root@" + h.name + ":~# "}, f, h}
	s.devices()
	s.addresses()
	s.gids()
	for _, p := range h.ports {
		s.mlnxQoS(p)
	}
	s.marking()
	if !f.Brief {
		s.devinfo()
		s.platform()
		s.neighbors()
	}
	if f.Profile == design.SpectrumX {
		s.spectrumX()
	}
	s.job()
	s.sampled(s.counters)
	return s.Bytes()
}

// sysfs returns the glob of the rails' folders.
func (s *session) sysfs() string { return fmt.Sprintf("/sys/class/infiniband/mlx5_[0-%d]", s.Rails-1) }

// grep writes what `grep -H .` prints of one file of each rail. An empty file prints nothing.
func (s *session) grep(file string, content func(*port) string) {
	s.typed("grep -H . %s/%s", s.sysfs(), file)
	for _, p := range s.host.ports {
		if text := content(p); text != "" {
			s.line("/sys/class/infiniband/%s/%s:%s", p.name, file, text)
		}
	}
}

func same(text string) func(*port) string { return func(*port) string { return text } }

func (s *session) devices() {
	s.typed("ibdev2netdev")
	for _, p := range s.host.ports {
		s.line("%s port 1 ==> %s (Up)", p.name, p.netdev())
	}
	s.line("mlx5_%d port 1 ==> %s (Down)", s.Rails, spareNetdev)
	s.grep("ports/1/rate", func(p *port) string {
		if p.speed < nicSpeed {
			return "200 Gb/sec (4X HDR)"
		}
		return "400 Gb/sec (4X NDR)"
	})
}

// linkLocal returns the address that the kernel derives from a MAC address.
func linkLocal(mac net.HardwareAddr) netip.Addr {
	return netip.AddrFrom16([16]byte{0xfe, 0x80, 8: mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
}

func (s *session) addresses() {
	s.typed("ip addr")
	const forever = "       valid_lft forever preferred_lft forever"
	s.line("1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000")
	s.line("    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00\n    inet 127.0.0.1/8 scope host lo\n%s", forever)
	up := func(index int, name string, mtu roce.MTU, mac net.HardwareAddr, address netip.Prefix) {
		s.line("%d: %s: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu %d qdisc mq state UP group default qlen 1000", index, name, mtu)
		s.line("    link/ether %s brd ff:ff:ff:ff:ff:ff\n    inet %s scope global %s\n%s", mac, address, name, forever)
		s.line("    inet6 %s/64 scope link \n%s", linkLocal(mac), forever)
	}
	up(2, "eno1", plainMTU, s.host.chassis(), netip.PrefixFrom(s.host.management(), 16))
	for _, p := range s.host.ports {
		up(3+p.number, p.netdev(), p.mtu, p.mac(p.number), p.address)
	}
	s.line("%d: %s: <BROADCAST,MULTICAST> mtu 1500 qdisc noop state DOWN group default qlen 1000", 3+s.Rails, spareNetdev)
	s.line("    link/ether %s brd ff:ff:ff:ff:ff:ff", s.host.mac(s.Rails))
}

func (s *session) gids() {
	s.typed("show_gids")
	s.line("DEV\tPORT\tINDEX\tGID\t\t\t\t\tIPv4  \t\tVER\tDEV\n---\t----\t-----\t---\t\t\t\t\t------------  \t---\t---")
	local := func(number int, netdev string) {
		for index := range 2 {
			s.line("mlx5_%d\t1\t%d\t%s\t\t\tv%d\t%s", number, index, linkLocal(s.host.mac(number)).StringExpanded(), index+1, netdev)
		}
	}
	for _, p := range s.host.ports {
		local(p.number, p.netdev())
		ip := p.address.Addr()
		for version, index := range []int{2, p.gid} {
			s.line("%s\t1\t%d\t%s\t%s  \tv%d\t%s", p.name, index, netip.AddrFrom16(ip.As16()).StringExpanded(), ip, version+1, p.netdev())
		}
	}
	local(s.Rails, spareNetdev)
	s.line("n_gids_found=%d", 4*s.Rails+2)
}

func (s *session) mlnxQoS(p *port) {
	s.typed("mlnx_qos -i %s", p.netdev())
	s.line("DCBX mode: OS controlled")
	if p.trustDSCP {
		s.line("Priority trust state: dscp\ndscp2prio mapping:")
		var rows [roce.Priorities]string
		for dscp := range roce.DSCP(roce.DSCPs) {
			priority := roce.Priority(dscp >> 3)
			if dscp == s.RoCE.DSCP {
				priority = s.RoCE.Priority
			}
			rows[priority] = fmt.Sprintf("%02d,", int(dscp)) + rows[priority]
		}
		for priority, row := range rows {
			s.line("\tprio:%d dscp:%s", priority, row)
		}
	} else {
		s.line("Priority trust state: pcp\ndefault priority:")
	}
	sizes, enabled := "1027728,0", slices.Repeat([]string{"0"}, roce.Priorities)
	if p.pfc {
		sizes, enabled[s.RoCE.Priority] = "19872,1007856", "1"
	}
	s.line("Receive buffer size (bytes): %s,0,0,0,0,0,0,max_buffer_size=4151520\nCable len: 7\nPFC configuration:", sizes)
	s.line("\tpriority    0   1   2   3   4   5   6   7\n\tenabled     %s   \n\tbuffer      %[1]s   ", strings.Join(enabled, "   "))
	for tc, priority := range []int{1, 0, 2, 3, 4, 5, 6, 7} {
		s.line("tc: %d ratelimit: unlimited, tsa: vendor\n\t priority:  %d", tc, priority)
	}
}

func (s *session) marking() {
	s.grep("tc/1/traffic_class", func(p *port) string {
		if p.tos == unsetToS {
			return ""
		}
		return fmt.Sprintf("Global tclass=%d", p.tos)
	})
	for _, p := range s.host.ports {
		s.typed("grep . /sys/class/net/%s/ecn/roce_{np,rp}/enable/%d /sys/class/net/%[1]s/ecn/roce_np/cnp_{dscp,802p_prio}", p.netdev(), s.RoCE.Priority)
		folder := "/sys/class/net/" + p.netdev() + "/ecn/roce_"
		s.line("%snp/enable/%d:1\n%[1]srp/enable/%[2]d:1", folder, s.RoCE.Priority)
		s.line("%snp/cnp_dscp:%d\n%[1]snp/cnp_802p_prio:%[3]d", folder, cnpClass.DSCP, cnpClass.Priority)
		if s.Brief {
			continue
		}
		s.typed("cma_roce_tos -d %s", p.name)
		s.line("%d", p.cmToS)
		s.typed("ethtool -a %s", p.netdev())
		state := map[bool]string{true: "on", false: "off"}[p.globalPause]
		s.line("Pause parameters for %s:\nAutonegotiate:\toff\nRX:\t\t%s\nTX:\t\t%[2]s\n", p.netdev(), state)
	}
}

func (s *session) devinfo() {
	s.typed("ibv_devinfo")
	write := func(number int, state string, mtu roce.MTU) {
		mac := s.host.mac(number)
		guid := fmt.Sprintf("%x:%x03:00%x:%x", []byte(mac[:2]), []byte(mac[2:3]), []byte(mac[3:4]), []byte(mac[4:]))
		s.line("hca_id:\tmlx5_%d\n\ttransport:\t\t\tInfiniBand (0)\n\tfw_ver:\t\t\t\t%s", number, firmware)
		s.line("\tnode_guid:\t\t\t%s\n\tsys_image_guid:\t\t\t%[1]s\n\tvendor_id:\t\t\t0x02c9\n\tvendor_part_id:\t\t\t4129", guid)
		s.line("\thw_ver:\t\t\t\t0x0\n\tboard_id:\t\t\tMT_0000000838\n\tphys_port_cnt:\t\t\t1\n\t\tport:\t1\n\t\t\tstate:\t\t\t%s", state)
		s.line("\t\t\tmax_mtu:\t\t4096 (5)\n\t\t\tactive_mtu:\t\t%s", map[bool]string{true: "1024 (3)", false: "4096 (5)"}[mtu == plainMTU])
		s.line("\t\t\tsm_lid:\t\t\t0\n\t\t\tport_lid:\t\t0\n\t\t\tport_lmc:\t\t0x00\n\t\t\tlink_layer:\t\tEthernet\n")
	}
	for _, p := range s.host.ports {
		write(p.number, "PORT_ACTIVE (4)", p.mtu)
	}
	write(s.Rails, "PORT_DOWN (1)", plainMTU)
}

func (s *session) platform() {
	for _, limit := range []string{"current", "max"} {
		s.grep("device/"+limit+"_link_speed", same("32.0 GT/s PCIe"))
		s.grep("device/"+limit+"_link_width", same("16"))
	}
	s.typed("lsmod | grep peermem")
	s.line("nvidia_peermem         16384  0\nib_uverbs             196608  3 nvidia_peermem,rdma_ucm,mlx5_ib")
	s.line("nvidia              54386688  412 nvidia_uvm,nvidia_peermem,nvidia_modeset")
}

func (s *session) neighbors() {
	s.typed("lldpctl")
	rule := strings.Repeat("-", 79)
	s.line("%s\nLLDP neighbors:\n%[1]s", rule)
	for _, p := range s.host.ports {
		far := p.peer
		id, description, role := "ifname "+far.name, far.name, "Bridge, on\n    Capability:   Router, on"
		if far.isNIC() {
			id, description, role = "mac "+far.mac(far.number).String(), far.netdev(), "Station, on"
		}
		s.line("Interface:    %s, via: LLDP, RID: %d, Time: 12 days, 04:31:%02d\n  Chassis:     ", p.netdev(), p.number+1, 17+p.number)
		s.line("    ChassisID:    mac %s\n    SysName:      %s\n    SysDescr:     %s", far.chassis(), far.device.name, far.description())
		s.line("    MgmtIP:       %s\n    Capability:   %s\n  Port:        ", far.management(), role)
		s.line("    PortID:       %s\n    PortDescr:    %s\n    TTL:          120\n%s", id, description, rule)
	}
}

func (d *device) description() string {
	if d.system == nil {
		return "Ubuntu 24.04.2 LTS Linux 6.8.0-60-generic x86_64"
	}
	return d.system.description
}

func (s *session) spectrumX() {
	for _, p := range s.host.ports {
		s.typed("mlxconfig -d %s query ROCE_ADAPTIVE_ROUTING_EN USER_PROGRAMMABLE_CC", p.pci())
		s.line("\nDevice #1:\n----------\n\nDevice type:        ConnectX7\nDevice:             %s\n", p.pci())
		s.line("Configurations:                                      Next Boot")
		s.line("        ROCE_ADAPTIVE_ROUTING_EN                    True(1)\n        USER_PROGRAMMABLE_CC                        True(1)")
	}
	s.typed("pgrep -a doca_spcx_cc")
	for _, p := range s.host.ports {
		s.line("%d /opt/mellanox/doca/tools/doca_spcx_cc --device %s", 3100+7*p.number, p.name)
	}
}

func (s *session) job() {
	s.typed("nvidia-smi --query-gpu=index,clocks.sm,clocks.max.sm,temperature.gpu,clocks_event_reasons.active --format=csv")
	s.line("index, clocks.current.sm [MHz], clocks.max.sm [MHz], temperature.gpu, clocks_event_reasons.active")
	for i, g := range s.host.gpus {
		s.line("%d, %d MHz, %d MHz, %d, 0x%016X", i, g.clockMHz, maxClockMHz, g.celsius, uint64(g.reasons))
	}
	s.typed("ulimit -l")
	s.line("unlimited")
	s.typed("env | grep NCCL")
	s.line("NCCL_VERSION=2.27.3\nNCCL_SOCKET_IFNAME=eno1\nNCCL_IB_HCA==%s", strings.Join(portNames(s.host.ports), ","))
	if s.Profile != design.Direct {
		s.line("NCCL_IB_QPS_PER_CONNECTION=4")
	}
	if s.Profile == design.SpectrumX {
		s.line("NCCL_IB_ADAPTIVE_ROUTING=1")
	}
	if s.PinGID {
		s.line("NCCL_IB_GID_INDEX=%d", usualGID)
	}
}
