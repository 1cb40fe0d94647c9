package cumulus

import (
	"net"
	"net/netip"

	"rocectl/internal/fabric"
	"rocectl/internal/source"
)

// readLLDPD reads "net show lldp json" from before NVUE, which is lldpd's JSON with every value in an array.
// Only the names of its ports tell it from a host's.
func readLLDPD(b *source.Block, root *source.Node) bool {
	understood := false
	for _, port := range first(root, "lldp").Get("interface").All() {
		local, chassis, far := port.Get("name"), first(port, "chassis"), first(port, "port")
		if !frontPort.MatchString(local.Text()) || chassis == nil {
			continue
		}
		value := func(n *source.Node, key string) string { return first(n, key).Get("value").Text() }
		n := fabric.Neighbor{System: value(chassis, "name"), ChassisMAC: macOf(value(chassis, "id")), Description: value(far, "descr")}
		for _, ip := range chassis.Get("mgmt-ip").All() {
			if address, err := netip.ParseAddr(ip.Get("value").Text()); err == nil {
				n.Addresses = append(n.Addresses, address)
			}
		}
		b.Device.Interfaces.At(local.Value).Neighbor.Set(withPortID(n, value(far, "id")), b.Origin(local.Line()))
		understood = true
	}
	return understood
}

func first(n *source.Node, key string) *source.Node {
	if items := n.Get(key).All(); len(items) > 0 {
		return items[0]
	}
	return nil
}

// macOf returns an id in the model's form if it is a MAC address, and otherwise "".
func macOf(id string) string {
	mac, _ := net.ParseMAC(id)
	return mac.String()
}

func withPortID(n fabric.Neighbor, id string) fabric.Neighbor {
	if n.PortMAC = macOf(id); n.PortMAC == "" {
		n.Port = id
	}
	return n
}
