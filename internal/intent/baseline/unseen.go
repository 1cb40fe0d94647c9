package baseline

import (
	"regexp"

	"rocectl/internal/model/fabric"
)

// switchPort matches what the switch systems call their ports, and a host does not.
var switchPort = regexp.MustCompile(`^(swp|Ethernet|Eth?|et-|xe-)\d`)

// UnseenSwitch returns the switch at the far end of a port's cable, if the evidence lacks that end.
func (b *Baseline) UnseenSwitch(p *fabric.Port) (name string, unseen bool) {
	far, cabled := b.Topo.Peer(p)
	if !cabled || far.Port != nil || far.Station || p.IsDown() || fabric.IsManagementPort(p.Name) {
		return "", false
	}
	// A brief LLDP listing does not say which neighbours are hosts.
	return far.Place.Device, b.Design.ListsSwitch(far.Place.Device) || switchPort.MatchString(far.Place.Port)
}

// UnseenSwitches returns the switches that judged ports are cabled to, and that gave no evidence at all.
func (b *Baseline) UnseenSwitches() []string {
	names := map[string]bool{}
	for p := range b.Snapshot.Ports() {
		for _, cable := range p.Cables() {
			if name, unseen := b.UnseenSwitch(cable); unseen && name != "" && b.Role(p) != Spared && b.Snapshot.Device(name) == nil {
				names[name] = true
			}
		}
	}
	return fabric.SortedNames(names)
}
