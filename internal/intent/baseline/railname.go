package baseline

import (
	"slices"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
)

// lastingNames names ports so that a restart cannot renumber them: by their devices if those are not numbered,
// else by PCI address, else by netdev. It is nil if the evidence gives no such name for every port.
func lastingNames(ports []*fabric.Port) []string {
	for _, nameOf := range []func(*fabric.Port) string{
		func(p *fabric.Port) string { return fabric.ShortPortName(p.Name) },
		func(p *fabric.Port) string { return string(p.PCI().Value) },
		func(p *fabric.Port) string { return fabric.SetMTU(p, 0).Netdev }, // beneath any VLAN
	} {
		var names []string
		for _, p := range ports {
			name := nameOf(p)
			alsoNames := func(other *fabric.Port) bool { return other != p && other.IsRDMA() && other.Is(name) }
			isOwnName := name == fabric.ShortPortName(p.Name)
			if name != "" && !design.Numbered(name) && (isOwnName || !slices.ContainsFunc(p.Device.Ports(), alsoNames)) {
				names = append(names, name)
			}
		}
		if len(names) == len(ports) {
			return names
		}
	}
	return nil
}

// asShown returns what a design expects of a host, with the rails under names that its evidence can show.
// A job's log or ibstat has neither addresses nor netdevs, so there the design's devices stand for its rails.
func asShown(e *design.Expect, d *fabric.Device) *design.Expect {
	if len(e.Devices) == 0 {
		return e
	}
	_, byAddress := fabric.ParsePCIAddress(e.Rails[0])
	lacksName := func(p *fabric.Port) bool {
		if byAddress {
			return p.IsRDMA() && !p.PCI().Has()
		}
		return p.IsRDMA() && p.NetdevName == ""
	}
	// One port of a rail's name that lacks it is enough: by address, that rail would seem absent.
	if !slices.ContainsFunc(d.Host().Ports(), func(p *fabric.Port) bool { return lacksName(p) && slices.ContainsFunc(e.Devices, p.Is) }) {
		return e
	}
	shown := *e
	shown.Rails = e.Devices
	return &shown
}
