package kernelfs

import (
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// Sysctls lists the settings that are kept of each folder in /proc/sys/net/ipv4/conf.
var Sysctls = []string{"arp_announce", "arp_filter", "arp_ignore", "rp_filter"}

// PeerMemoryFiles lists the files whose presence shows a GPU peer-memory module.
var PeerMemoryFiles = []string{
	"/sys/module/nvidia_peermem/version",
	"/sys/kernel/mm/memory_peers/nv_mem/version",
	"/sys/kernel/mm/memory_peers/nv_mem_nc/version",
}

// VerbsClass has a folder for each RDMA device, whatever namespace it is in.
const VerbsClass = "/sys/class/infiniband_verbs/"

// HostOnlyFile exists only in the host's own network namespace, so its absence marks a pod.
const HostOnlyFile = "/proc/sys/net/core/netdev_max_backlog"

func (r *Reader) systemFile(path, value string, at *fabric.Origin) bool {
	switch path {
	case "/proc/sys/kernel/random/boot_id":
		return setWord(&r.device.Boot, value, at)
	case "/proc/sys/kernel/hostname", "/etc/hostname":
		return setWord(&r.device.Hostname, value, at)
	case "/proc/sys/kernel/osrelease":
		return setWord(&r.device.Release, value, at)
	}
	if slices.Contains(PeerMemoryFiles, path) && value != "" {
		r.device.PeerMemory.Set(true, at)
		return true
	}
	if strings.HasPrefix(path, VerbsClass) && strings.HasSuffix(path, "/ibdev") && value != "" && !strings.ContainsAny(value, " \t\n") {
		r.device.Verbs.Set(strings.Clone(value), true, at)
		return true
	}
	below, isConf := strings.CutPrefix(path, "/proc/sys/net/ipv4/conf/")
	netdev, setting, _ := strings.Cut(below, "/")
	n, err := strconv.ParseUint(value, 10, 8)
	if !isConf || err != nil || !slices.Contains(Sysctls, setting) || strings.ContainsAny(netdev, "*?[{$") {
		return false
	}
	r.device.Sysctl.Set(SysctlName(netdev, setting), int(n), at)
	return true
}

// SysctlName returns the name that sysctl gives a netdev's setting, with a slash for each dot in the netdev.
func SysctlName(netdev, setting string) string {
	return "net.ipv4.conf." + strings.ReplaceAll(netdev, ".", "/") + "." + setting
}
