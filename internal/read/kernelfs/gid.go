package kernelfs

import (
	"net/netip"
	"path"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
)

// smallestTable is the size of the smallest GID table, irdma's. Fewer slots than that are an excerpt.
const smallestTable = 32

type gidTable struct {
	slots  map[int]*fabric.GID
	listed bool
	origin *fabric.Origin
}

// GIDsListed declares that every occupied slot of a port ("mlx5_0/1") is given.
// A caller that gives the empty slots too has no need of it.
func (r *Reader) GIDsListed(port string, at *fabric.Origin) { r.table(port, at).listed = true }

func (r *Reader) table(port string, at *fabric.Origin) *gidTable {
	if r.gids[port] == nil {
		r.gids[port] = &gidTable{slots: map[int]*fabric.GID{}, origin: at}
	}
	return r.gids[port]
}

func (r *Reader) gidFile(port, rest, value string, at *fabric.Origin) bool {
	folder, digits := path.Split(rest)
	index, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return false
	}
	slot := func() *fabric.GID {
		slots := r.table(port, at).slots
		if slots[int(index)] == nil {
			slots[int(index)] = &fabric.GID{Index: int(index)}
		}
		return slots[int(index)]
	}
	switch addr, full := ParseGID(value); {
	case folder == "gids/" && full:
		slot().Addr, slot().Origin = addr, at
	case folder == "gid_attrs/types/" && Version(value) != 0:
		slot().Version = Version(value)
	case folder == "gid_attrs/ndevs/" && value != "" && !strings.Contains(value, " "):
		slot().Netdev = strings.Clone(value)
	default:
		return false
	}
	return true
}

// ParseGID reads a GID written out in full, as sysfs prints it.
func ParseGID(s string) (netip.Addr, bool) {
	if len(s) != len("fe80:0000:0000:0000:0000:0000:0000:0000") {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(s)
	return addr, err == nil && addr.Zone() == ""
}

// EmptyGID reports whether addr marks an unused slot: zero, or on InfiniBand the bare link-local prefix.
func EmptyGID(addr netip.Addr) bool {
	return addr.IsUnspecified() || addr == netip.AddrFrom16([16]byte{0xfe, 0x80})
}

func (r *Reader) closeGIDs() {
	for name, t := range r.gids {
		p := r.port(name)
		given, last := 0, 0
		for index, g := range t.slots {
			if g.Addr.IsValid() {
				given, last = given+1, max(last, index)
			}
		}
		table := fabric.GIDTable{Complete: !r.Partial && (t.listed || given == last+1 && given >= smallestTable)}
		for _, old := range p.GIDs.Value.Entries {
			if g := t.slots[old.Index]; !table.Complete && (g == nil || !g.Addr.IsValid()) {
				table.Put(withAttributes(old, g)) // a transcript gives each file a command of its own
			}
		}
		for index, g := range t.slots {
			if !g.Addr.IsValid() || EmptyGID(g.Addr) {
				continue
			}
			if old, ok := p.GIDs.Value.At(index); ok && old.Addr == g.Addr.Unmap() {
				old.Origin = g.Origin
				*g = withAttributes(old, g)
			}
			table.Put(*g)
		}
		if table.Complete = table.Complete || p.GIDs.Value.Complete; table.Complete || len(table.Entries) > 0 {
			p.GIDs.Set(table, t.origin)
		}
		// Slot 0 holds the default GID, which belongs to the port's own netdev and never to a VLAN.
		if first := t.slots[0]; first != nil && first.Netdev != "" && p.Netdev.IsZero() {
			p.Netdev.Set(first.Netdev, t.origin)
		}
	}
	clear(r.gids)
}

func withAttributes(g fabric.GID, from *fabric.GID) fabric.GID {
	if from != nil && from.Version != 0 {
		g.Version = from.Version
	}
	if from != nil && from.Netdev != "" {
		g.Netdev = from.Netdev
	}
	return g
}
