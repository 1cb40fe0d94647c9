package baseline

import (
	"maps"

	"rocectl/internal/model/fabric"
)

// UnseenSwitch returns the switch at the far end of a port's cable, if the evidence lacks that end.
func (b *Baseline) UnseenSwitch(p *fabric.Port) (name string, unseen bool) {
	far, cabled := b.Topo.Peer(p)
	if !cabled || far.Port != nil || far.Station || p.IsDown() || fabric.IsManagementPort(p.Name) {
		return "", false
	}
	return far.Place.Device, b.Design.ListsSwitch(far.Place.Device) || far.OnSwitchPort()
}

// UnseenSwitches returns the switches that judged ports are cabled to, and that gave no evidence at all.
func (b *Baseline) UnseenSwitches() []string {
	names := map[string]bool{}
	for p := range b.Snapshot.Ports() {
		for _, cable := range p.Cables() {
			if name, unseen := b.UnseenSwitch(cable); unseen && name != "" && b.Role(p).Judged() && b.Snapshot.Device(name) == nil {
				names[name] = true
			}
		}
	}
	return fabric.SortedNames(names)
}

// UnseenHosts returns the hosts that a benchmark ran on or a judged port is cabled to, and that gave no evidence at all.
func (b *Baseline) UnseenHosts() []string {
	names := map[string]bool{}
	for _, run := range b.Snapshot.Benchmarks {
		for _, name := range run.Hosts {
			names[name] = true
		}
	}
	for p := range b.Snapshot.Ports() {
		far, cabled := b.Topo.Peer(p)
		_, isSwitch := b.UnseenSwitch(p)
		hangsOnSwitch := cabled && p.Device.Kind == fabric.Switch && !isSwitch && !p.IsDown()
		isHost := far.Station || b.Design.ListsHost(far.Place.Device) || hangsOnSwitch
		if isHost && b.Role(p).Judged() {
			names[far.Place.Device] = true
		}
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return name == "" || b.Snapshot.Device(name) != nil })
	return fabric.SortedNames(names)
}

// OutsideDesign returns the devices with ports if the design names none of them, as when a name is misspelt.
func (b *Baseline) OutsideDesign() (names []string) {
	for _, d := range b.Snapshot.Devices {
		switch {
		case b.Design == nil || len(d.Ports()) == 0:
		case b.InDesign(d):
			return nil
		default:
			names = append(names, d.Name)
		}
	}
	return names
}
