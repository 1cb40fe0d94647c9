package fabric

import "slices"

// HoldingDrivers are bound to a NIC whose devices may be elsewhere: the RDMA drivers, and that which lends one to a guest.
var HoldingDrivers = []string{"mlx5_core", "bnxt_en", "ionic", "ice", "efa", "erdma", "vfio-pci"}

// HiddenFunctions returns the NICs that have a driver and no device in sight. In exclusive mode an RDMA device moves
// into the namespace of its pod, and the host's sysfs no longer shows it (ib_dev_namespace in core/device.c).
func (d *Device) HiddenFunctions() (addresses []string) {
	for _, address := range d.PCI.Names() {
		f := d.PCI[address]
		if slices.Contains(HoldingDrivers, f.Driver.Value) && f.HasNetdev.Has() && !f.HasNetdev.Value {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// IsHeld reports whether the port is up with its netdev in another namespace. One that has no netdev at all is down.
// A pod may have GIDs of its own on such a port, through a macvlan; and GIDs that name no netdev are from a partial copy of sysfs.
func (p *Port) IsHeld() bool {
	gids := p.RDMA.GIDs.Value.Entries
	ownGIDs := len(gids) > 0 && (p.Device.Kind == Pod || gids[0].Netdev == "")
	return p.RDMA.Netdev.Status == Unset && p.RDMA.Up.Value && p.LinkLayer().Value != InfiniBand && !ownGIDs
}

// IsVF reports whether the port is known to be a virtual function.
func (p *Port) IsVF() bool {
	f := p.Device.Host().PCI[string(p.PCI().Value)]
	return f != nil && f.PF.Has()
}

// Delegates reports whether the port is a physical function that leaves RoCE to its virtual ones: it has some, and no address.
func (p *Port) Delegates() bool {
	_, addressed := p.RDMA.GIDs.Value.Best()
	return p.Wire.VFs.Value > 0 && !p.IsVF() && !addressed
}

// representors returns the RDMA ports that stand for the vports of an e-switch, and have no cable. In switchdev mode
// a device has one for each possible virtual function beside its uplink, none has a GID table, and those of unused
// vports have no netdev (hw/mlx5/ib_rep.c).
func (d *Device) representors() map[string]bool {
	const mostPorts = 2 // of a card with a port that has no netdev
	counts, spare, ordinary := map[string]int{}, map[string]bool{}, map[string]bool{}
	for name, port := range d.RDMA {
		hca, number := SplitPortName(name)
		counts[hca]++
		spare[hca] = spare[hca] || (number > 1 && !port.Netdev.Has() && port.Up.Has() && !port.Up.Value)
		ordinary[hca] = ordinary[hca] || port.LinkLayer.Value == InfiniBand || len(port.GIDs.Value.Entries) > 0
	}
	found := map[string]bool{}
	for name := range d.RDMA {
		hca, number := SplitPortName(name)
		if number > 1 && counts[hca] > mostPorts && spare[hca] && !ordinary[hca] && d.RDMA.Find(PortName(hca, 1)).Netdev.Has() {
			found[name] = true
		}
	}
	return found
}
