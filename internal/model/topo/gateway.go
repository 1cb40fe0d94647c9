package topo

import (
	"net/netip"

	"rocectl/internal/model/fabric"
)

// Gateway is the VLAN interface of a NIC's leaf by which its packets leave and enter its subnet.
type Gateway struct {
	Place fabric.Place
	// Subnet is what the NIC reaches without it: by the NIC's own prefix length if that is known.
	Subnet netip.Prefix
	*fabric.Interface
}

// Gateway returns a NIC's gateway, if its switch is in the evidence and has one.
func (g *Graph) Gateway(nic *fabric.Port) (Gateway, bool) {
	far, _ := g.Peer(nic)
	address, addressed := addressOf(nic)
	if far.Device == nil || far.Station || !addressed {
		return Gateway{}, false
	}
	for name, i := range far.Device.Interfaces {
		for _, subnet := range i.Addresses.Value {
			if (i.Type.Value == fabric.Virtual || i.Type.Value == fabric.VLAN) && subnet.Contains(address) {
				for _, own := range nic.Netdev.Addresses.Value {
					if own.Addr() == address {
						subnet = own
					}
				}
				return Gateway{fabric.Place{Device: far.Device.Name, Port: name}, subnet, i}, true
			}
		}
	}
	return Gateway{}, false
}

// Routes reports whether packets to another port leave the subnet.
func (w Gateway) Routes(to *fabric.Port) bool {
	address, addressed := addressOf(to)
	return addressed && !w.Subnet.Contains(address)
}

// addressOf returns the address of a NIC's routable GID, else its netdev's first routable one.
func addressOf(nic *fabric.Port) (netip.Addr, bool) {
	gid, found := nic.RDMA.GIDs.Value.Best()
	for _, prefix := range nic.Netdev.Addresses.Value {
		if !found && prefix.Addr().IsGlobalUnicast() {
			return prefix.Addr(), true
		}
	}
	return gid.Addr, found
}
