package hosttool

import (
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/kernelfs"
)

// gidSlots reads the loop over sysfs that stands in for show_gids on the inbox driver: index, GID, type and netdev.
type gidSlots struct {
	s     *scan
	table fabric.GIDTable
}

func parseGIDSlot(l line) (g fabric.GID, ok bool) {
	index, isIndex := number(l.first)
	if !isIndex {
		return g, false
	}
	words := strings.Fields(l.rest)
	if len(words) != 4 || !isName(words[3]) {
		return g, false
	}
	g = fabric.GID{Index: index, Version: kernelfs.Version(words[1] + " " + words[2]), Netdev: strings.Clone(words[3])}
	g.Addr, ok = kernelfs.ParseGID(words[0])
	return g, ok && g.Version != 0
}

func openGIDSlots(s *scan, l line) section {
	if _, ok := parseGIDSlot(l); !ok {
		return nil
	}
	return &gidSlots{s: s}
}

func (t *gidSlots) take(l line) bool {
	g, ok := parseGIDSlot(l)
	if n := len(t.table.Entries); !ok || n > 0 && g.Index <= t.table.Entries[n-1].Index {
		return false
	}
	g.Origin = t.s.at(l)
	t.table.Put(g)
	return true
}

// end finds the port by the netdev of its first slot. A later listing of the same port replaces this one.
func (t *gidSlots) end() {
	first := t.table.Entries[0]
	t.s.Device.RDMA.At(fabric.Unnamed(first.Netdev)).GIDs.Set(t.table, first.Origin)
}
