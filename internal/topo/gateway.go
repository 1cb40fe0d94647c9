package topo

import (
	"net/netip"

	"rocectl/internal/fabric"
)

// Gateway is the VLAN interface of a NIC's leaf by which its packets leave and enter its subnet.
type Gateway struct {
	Place  fabric.Place
	Subnet netip.Prefix
	*fabric.Interface
}

// Gateway returns a NIC's gateway, if its switch is in the evidence and has one.
func (g *Graph) Gateway(nic *fabric.Port) (Gateway, bool) {
	far, _ := g.Peer(nic)
	gid, addressed := nic.RDMA.GIDs.Value.Best()
	if far.Device == nil || far.Station || !addressed {
		return Gateway{}, false
	}
	for name, i := range far.Device.Interfaces {
		for _, subnet := range i.Addresses.Value {
			if (i.Type.Value == fabric.Virtual || i.Type.Value == fabric.VLAN) && subnet.Contains(gid.Addr) {
				return Gateway{fabric.Place{Device: far.Device.Name, Port: name}, subnet, i}, true
			}
		}
	}
	return Gateway{}, false
}

// Routes reports whether packets to another port leave the subnet.
func (w Gateway) Routes(to *fabric.Port) bool {
	gid, addressed := to.RDMA.GIDs.Value.Best()
	return addressed && !w.Subnet.Contains(gid.Addr)
}
