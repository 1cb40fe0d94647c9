package job

import (
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// Filter is the value of NCCL_IB_HCA.
type Filter struct {
	Exclude, Exact bool
	Entries        []Entry
}

// Entry names a device, and a port of it unless Port is 0.
type Entry struct {
	Name string
	Port int
}

// ParseFilter reads NCCL_IB_HCA as NCCL does: "^" and then "=" cover the whole list.
func ParseFilter(value string) Filter {
	var f Filter
	value, f.Exclude = strings.CutPrefix(value, "^")
	value, f.Exact = strings.CutPrefix(value, "=")
	for field := range strings.SplitSeq(value, ",") {
		name, rest, _ := strings.Cut(field, ":")
		digits, _, _ := strings.Cut(rest, ":")
		if port, _ := strconv.Atoi(digits); name != "" {
			f.Entries = append(f.Entries, Entry{name, port})
		}
	}
	return f
}

// Matches reports whether the entry covers an RDMA port. Unless exact, mlx5_1 also covers mlx5_10.
func (e Entry) Matches(port string, exact bool) bool {
	hca, number := fabric.SplitPortName(port)
	return (hca == e.Name || !exact && strings.HasPrefix(hca, e.Name)) && (e.Port <= 0 || e.Port == number)
}

// Lists reports whether an entry covers the port.
func (f Filter) Lists(port string, exact bool) bool {
	return slices.ContainsFunc(f.Entries, func(e Entry) bool { return e.Matches(port, exact) })
}

// Selects reports whether NCCL takes the port, if it is up.
func (f Filter) Selects(port string) bool {
	return (len(f.Entries) == 0 || f.Lists(port, f.Exact)) != f.Exclude
}

// Filter returns the member's NCCL_IB_HCA. Its value selects every port if the variable is unset or unknown.
func (m *Member) Filter() fabric.Fact[Filter] {
	v := m.Var("NCCL_IB_HCA")
	return fabric.Fact[Filter]{Value: ParseFilter(v.Value), Status: v.Status, Origin: v.Origin}
}

// Ports returns the ports that the member uses: those in its log, else those that NCCL would select.
func (m *Member) Ports() []*fabric.Port {
	if m.OverSockets() {
		return nil
	}
	filter := m.Filter().Value
	var ports []*fabric.Port
	for _, p := range m.Device.Ports() {
		if slices.Contains(m.Logged.Value, p.Name) || !m.Logged.Has() && p.IsRDMA() && filter.Selects(p.Name) && !p.IsDown() {
			ports = append(ports, p)
		}
	}
	return ports
}

// OverSockets reports whether the member's traffic goes over TCP, or would.
func (m *Member) OverSockets() bool {
	if network, known := m.Network.Get(); known {
		return strings.EqualFold(network, "Socket")
	}
	return m.Sockets.Has() && !m.Logged.Has() || m.Int("NCCL_IB_DISABLE").Value != 0 || strings.EqualFold(m.Var("NCCL_NET").Value, "Socket")
}

// PortOf returns the port that an event concerns, or nil if that cannot be told.
func (m *Member) PortOf(e *fabric.Event) *fabric.Port {
	if p := m.Device.Port(e.Port); p != nil {
		return p
	}
	if e.Device != nil && *e.Device >= 0 && *e.Device < len(m.Logged.Value) {
		return m.Device.Port(m.Logged.Value[*e.Device])
	}
	ports := m.Ports()
	for _, p := range ports {
		if slices.ContainsFunc(p.RDMA.GIDs.Value.Entries, func(g fabric.GID) bool { return g.Addr == e.LocalGID.Unmap() }) {
			return p
		}
	}
	if len(ports) == 1 && e.Port == "" {
		return ports[0]
	}
	return nil
}
