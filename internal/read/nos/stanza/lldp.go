package stanza

import (
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
)

// Announce records a neighbour of the port, if there is a port and the neighbour has a name.
// Of several on one port, as when a NIC's firmware and its host both speak LLDP, one with a system name stands.
func (s *State) Announce(port *fabric.Interface, l block.Line, a nos.Announcement) {
	if n := a.Neighbor(); port != nil && n.DeviceName() != "" && (n.System != "" || port.Neighbor.Value.System == "") {
		port.Neighbor.Set(n, s.Block.Origin(l))
	}
}

// AddDetail adds a line of "show lldp neighbors detail", as Pair splits it. Each system has its own words for some.
func AddDetail(a *nos.Announcement, key, value string) {
	switch key {
	case "chassis id":
		a.Chassis = value
	case "port id":
		a.Port = value
	case "port description":
		a.Description = value
	case "system name":
		a.System = value
	case "management address", "management address ipv6":
		a.Addresses = append(a.Addresses, value)
	case "enabled capabilities":
		a.Station = value == "S" || strings.Contains(value, "Station")
	case "max frame size", "ieee802.3 maximum frame size":
		a.MaxFrame = strings.TrimSuffix(value, " bytes")
	}
}
