package metric

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"sync"

	"rocectl/internal/model/fabric"
)

// table is a metric with one series for each part of a device, and a label for each of the part's facts.
type table struct {
	*Metric
	key    string // the label that names the part; "" for the device itself
	parts  func(*fabric.Device) []string
	fields func(d *fabric.Device, part string) []field
	// optional leaves out a part of which nothing is known.
	optional bool
}

func partTable[T any](name, help, key string, optional bool, of func(*fabric.Device) *fabric.Parts[T], fields func(*T) []field) *table {
	return &table{
		Metric: gauge(name, help), key: key, optional: optional,
		parts:  func(d *fabric.Device) []string { return of(d).Names() },
		fields: func(d *fabric.Device, part string) []field { return fields(of(d).At(part)) },
	}
}

// Host has one series for each host in every scrape, so its history says when a host was watched, and in which boot.
var Host = gauge("host_info", "A host and the settings that belong to no port.")

// gid lists the GID table that the port's own series calls whole or partial.
var gid = gauge("gid_info", "An occupied slot of a port's GID table.", "port", "index", "address", "version", "netdev")

func interfaces(d *fabric.Device) *fabric.Parts[fabric.Interface] { return &d.Interfaces }

var tables = sync.OnceValue(func() []*table {
	all := []*table{
		{Metric: Host, parts: func(*fabric.Device) []string { return []string{""} }, fields: hostFields},
		partTable("device_info", "An RDMA device.", "device", false, func(d *fabric.Device) *fabric.Parts[fabric.HCA] { return &d.HCAs }, deviceFields),
		partTable("port_info", "The settings of an RDMA port.", "port", false, func(d *fabric.Device) *fabric.Parts[fabric.RDMAPort] { return &d.RDMA }, portFields),
		partTable("netdev_info", "A netdev of an RDMA port, or one beneath it.", "netdev", false, interfaces, netdevFields),
		partTable("qos_info", "How a physical port classifies, queues and pauses.", "netdev", true, interfaces, qosFields),
		partTable("congestion_info", "A NIC's congestion control.", "netdev", true, interfaces, congestionFields),
		partTable("pci_info", "A NIC's PCI function, or a bridge above it.", "address", false, func(d *fabric.Device) *fabric.Parts[fabric.PCIFunction] { return &d.PCI }, pciFields),
		partTable("nccl_info", "The NCCL variables of /etc/nccl.conf.", "source", true, func(d *fabric.Device) *fabric.Parts[fabric.Process] { return &d.Processes }, ncclFields),
	}
	for _, t := range all {
		if t.key != "" {
			t.Labels = []string{t.key}
		}
		for _, f := range t.fields(new(fabric.Device), "") {
			t.Labels = append(t.Labels, f.label)
		}
	}
	return all
})

func hostFields(d *fabric.Device, _ string) []field {
	kind := field{"kind", func() string { return string(d.Kind) }, func(text string, _ *fabric.Origin) error {
		if fabric.Kind(text) == fabric.Pod {
			d.Kind = fabric.Pod
		}
		return nil
	}}
	return []field{
		kind, one("boot", &d.Boot), one("kernel", &d.Release), one("devices_listed", &d.HCAsListed), each("sysctl", &d.Sysctl),
		one("source_routing", &d.SourceRouting), one("peer_memory", &d.PeerMemory), one("cc_daemon", &d.CCDaemon), one("cc_devices", &d.CCDevices), each("verbs", &d.Verbs),
	}
}

func deviceFields(h *fabric.HCA) []field {
	return []field{one("firmware", &h.Firmware), one("model", &h.Model), one("board", &h.Board), one("guid", &h.GUID), one("pci", &h.PCI)}
}

func portFields(r *fabric.RDMAPort) []field {
	whole := field{"gids_listed", func() string {
		return factText(fabric.Fact[bool]{Value: r.GIDs.Value.Complete, Status: r.GIDs.Status, Origin: r.GIDs.Origin})
	}, func(text string, at *fabric.Origin) error {
		f, err := parseFact[bool](text, at)
		r.GIDs = fabric.Fact[fabric.GIDTable]{Value: fabric.GIDTable{Complete: f.Value}, Status: f.Status, Origin: f.Origin}
		return err
	}}
	return []field{
		one("netdev", &r.Netdev), one("link_layer", &r.LinkLayer), one("up", &r.Up), one("physical", &r.Physical), one("rate_mbps", &r.Rate),
		one("rdma_mtu", &r.ActiveMTU), one("traffic_class", &r.TrafficClass), one("class_rules", &r.ClassRules),
		one("cm_tos", &r.CMToS), one("cm_version", &r.CMVersion), whole,
	}
}

func netdevFields(i *fabric.Interface) []field {
	return []field{
		one("type", &i.Type), one("lower", &i.Lower), one("master", &i.Master), one("bond_mode", &i.BondMode), one("standby", &i.Standby),
		one("vlan", &i.VLAN), one("vfs", &i.VFs), one("alt_names", &i.AltNames), one("mac", &i.MAC), one("pci", &i.PCI), one("driver", &i.Driver),
		one("enabled", &i.Enabled), one("up", &i.Up), one("speed_mbps", &i.Speed), one("fec", &i.FEC), one("mtu", &i.MTU),
		one("addresses", &i.Addresses), one("cable_metres", &i.CableMetres), one("neighbor", &i.Neighbor), each("firmware_settings", &i.Firmware),
	}
}

func qosFields(i *fabric.Interface) []field {
	q := &i.QoS
	return []field{
		one("trust", &q.Trust), one("dscp_map", &q.DSCP), one("pfc", &q.PFC), one("pfc_capacity", &q.PFCCapacity), one("global_pause", &q.GlobalPause),
		one("firmware_dcbx", &q.FirmwareQoS), one("watchdog", &q.Watchdog), one("watchdog_ms", &q.WatchdogMillis), one("adaptive_routing", &q.AdaptiveRouting),
		each("queues", &q.Queues), each("schedule", &q.Schedule), each("buffers", &q.Buffers), each("buffer_sizes", &q.BufferSizes), one("buffer_total", &q.BufferTotal),
	}
}

func congestionFields(i *fabric.Interface) []field {
	c := &i.Congestion
	return []field{
		each("notify", &c.Notify), each("react", &c.React), one("cnp_dscp", &c.CNPDSCP), one("cnp_priority", &c.CNPPriority),
		each("params", &c.Params), one("programmable", &c.Programmable),
	}
}

func pciFields(f *fabric.PCIFunction) []field {
	return []field{
		one("class", &f.Class), one("parent", &f.Parent), one("pf", &f.PF), one("numa", &f.NUMA), one("speed_gts", &f.Speed), one("max_speed_gts", &f.MaxSpeed),
		one("width", &f.Width), one("max_width", &f.MaxWidth), one("acs_redirects", &f.Redirects), one("root_port", &f.RootPort), one("driver", &f.Driver), one("has_netdev", &f.HasNetdev),
	}
}

func ncclFields(p *fabric.Process) []field {
	return []field{each("variables", &p.Env), one("variables_listed", &p.EnvListed)}
}

// Settings lists the metrics that hold settings in their labels. The value is always 1.
func Settings() []*Metric {
	var list []*Metric
	for _, t := range tables() {
		list = append(list, t.Metric)
	}
	return append(list, gid)
}

// AddSettings adds what is known of a host's settings.
func (p *Page) AddSettings(d *fabric.Device) {
	for _, t := range tables() {
		for _, part := range t.parts(d) {
			var labels []string
			if t.key != "" {
				labels = []string{part}
			}
			known := !t.optional
			for _, f := range t.fields(d, part) {
				text := f.get()
				labels, known = append(labels, text), known || text != ""
			}
			if known {
				p.Add(t.Metric, 1, labels...)
			}
		}
	}
	for _, port := range d.RDMA.Names() {
		for _, g := range d.RDMA[port].GIDs.Value.Entries {
			p.Add(gid, 1, port, strconv.Itoa(g.Index), g.Addr.String(), strconv.Itoa(int(g.Version)), g.Netdev)
		}
	}
}

// take sets a part's facts from its series. A label on which several series disagree stays unknown:
// without staleness markers, a query answers with both the old and the new series for some minutes.
func (t *table) take(d *fabric.Device, part string, series []Series, source string) (errs []error) {
	for _, f := range t.fields(d, part) {
		text := series[0].Labels[f.label]
		if text == "" || slices.ContainsFunc(series, func(s Series) bool { return s.Labels[f.label] != text }) {
			continue
		}
		at := &fabric.Origin{Source: source, Text: fmt.Sprintf("%s{%s=%q}", t.Name, f.label, text)}
		if t.key != "" {
			at.Text = fmt.Sprintf("%s{%s=%q,%s=%q}", t.Name, t.key, part, f.label, text)
		}
		if f.set(text, at) != nil {
			errs = append(errs, fmt.Errorf("%s is not a value of that setting", at.Text))
		}
	}
	return errs
}

func takeGID(d *fabric.Device, s Series, source string) error {
	l := s.Labels
	port := d.RDMA[l["port"]]
	if port == nil || !port.GIDs.Has() {
		return nil
	}
	at := &fabric.Origin{Source: source, Text: fmt.Sprintf("%s{port=%q,index=%q,address=%q,version=%q}", gid.Name, l["port"], l["index"], l["address"], l["version"])}
	index, errIndex := strconv.ParseUint(l["index"], 10, 16)
	version, errVersion := strconv.ParseUint(l["version"], 10, 2)
	address, errAddress := netip.ParseAddr(l["address"])
	if errors.Join(errIndex, errVersion, errAddress) != nil {
		port.GIDs.Value.Complete = false
		return fmt.Errorf("%s is not a GID", at.Text)
	}
	g := fabric.GID{Index: int(index), Addr: address, Version: fabric.RoCEVersion(version), Netdev: l["netdev"], Origin: at}
	if held, taken := port.GIDs.Value.At(g.Index); taken && held.String() != g.String() {
		port.GIDs = fabric.Fact[fabric.GIDTable]{}
		return nil
	}
	port.GIDs.Value.Put(g)
	return nil
}
