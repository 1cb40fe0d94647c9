package job

import (
	"net/netip"

	"rocectl/internal/model/fabric"
)

// GIDWish is what the automatic choice of a GID looks for.
type GIDWish struct {
	IPv6    bool
	Version fabric.RoCEVersion
	Range   netip.Prefix
}

// ChooseGID is NCCL's scan since 2.21. It starts from slot 0, and silently stays there if nothing fits.
func ChooseGID(table fabric.GIDTable, wish GIDWish) int {
	current, _ := table.At(0)
	ofFamily := func(g fabric.GID) bool { return g.Addr.Is4() != wish.IPv6 }
	usable := func(g fabric.GID) bool { return g.Addr.Is4() || g.Addr.IsValid() && !g.LinkLocal() }
	for _, g := range table.Entries {
		switch {
		case g.Index == 0 || !ofFamily(g) || wish.Range.IsValid() && !wish.Range.Contains(g.Addr):
		case !ofFamily(current), usable(g) && g.Version == wish.Version && (!usable(current) || current.Version != wish.Version):
			current = g
		}
	}
	return current.Index
}

// GIDChoice is the slot that a member uses on a port.
type GIDChoice struct {
	Index  int
	Pinned bool
	// Origin is the pin, or the version that made 0 the default; nil for an automatic choice.
	Origin *fabric.Origin
}

// GID returns the slot that the member will use. With no version known it assumes a current NCCL.
// It reports false if the variable, or a whole table to choose from, is not in the evidence.
func (m *Member) GID(p *fabric.Port) (GIDChoice, bool) {
	pin := m.Int("NCCL_IB_GID_INDEX")
	switch table, listed := p.RDMA.GIDs.Get(); {
	case pin.Has() && pin.Value >= 0:
		return GIDChoice{pin.Value, true, pin.Origin}, true
	case pin.Unknown():
		return GIDChoice{}, false
	case m.Older(ChoosesGID):
		return GIDChoice{Origin: m.Version.Origin}, true
	default:
		index := ChooseGID(table, m.gidWish())
		chosen, _ := table.At(index)
		return GIDChoice{Index: index}, listed && (table.Complete || chosen.Routable())
	}
}

func (m *Member) gidWish() GIDWish {
	wish := GIDWish{IPv6: m.Var("NCCL_IB_ADDR_FAMILY").Value == "AF_INET6", Version: 2}
	if v, set := m.Int("NCCL_IB_ROCE_VERSION_NUM").Get(); set {
		wish.Version = fabric.RoCEVersion(v)
	}
	// NCCL ignores a range that it cannot parse as one of the wanted family.
	if prefix, err := netip.ParsePrefix(m.Var("NCCL_IB_ADDR_RANGE").Value); err == nil && prefix.Addr().Is6() == wish.IPv6 {
		wish.Range = prefix
	}
	return wish
}
