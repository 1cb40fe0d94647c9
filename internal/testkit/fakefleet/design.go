package fakefleet

import (
	"rocectl/internal/base/hostlist"
	"rocectl/internal/intent/design"
)

// design writes what the fleet was meant to be.
func (f *Fleet) design() []byte {
	var t transcript
	t.line("version: 1\nprofile: %s", f.Profile)
	if f.Profile != design.Direct {
		t.line("qos:\n  roce: {dscp: %d, priority: %d}\nmtu: %d", f.RoCE.DSCP, f.RoCE.Priority, hostMTU)
	}
	t.line("hosts:\n  - names: %s\n    rails: %s\n    speed: %s", fold(f.hosts, nil), hostlist.Fold(portNames(f.hosts[0].ports)), nicSpeed)
	if len(f.switches) > 0 {
		t.line("switches:")
	}
	for _, system := range systems {
		if names := fold(f.switches, system); names != "" {
			t.line("  - names: %s\n    os: %s", names, system.Name)
		}
	}
	t.line("cabling: %s", CablingFile)
	return t.Bytes()
}

// fold returns the hostlist of the devices that run a system; hosts run none.
func fold(devices []*device, system *system) string {
	var names []string
	for _, d := range devices {
		if d.system == system {
			names = append(names, d.name)
		}
	}
	return hostlist.Fold(names)
}

// cabling writes the plan as PTM reads it, which knows a NIC by its netdev.
func (f *Fleet) cabling() []byte {
	var t transcript
	t.line("graph G {")
	for _, cable := range f.plan {
		t.line("    %q:%q -- %q:%q", cable[0].device.name, cable[0].interfaceName(), cable[1].device.name, cable[1].interfaceName())
	}
	t.line("}")
	return t.Bytes()
}

func (p *port) interfaceName() string {
	if p.isNIC() {
		return p.netdev()
	}
	return p.name
}
