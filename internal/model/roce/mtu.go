package roce

// MTU is a packet size in bytes: IP bytes for a link, payload bytes for a queue pair.
type MTU int

// MaxPayload is the largest RDMA MTU.
const MaxPayload MTU = 4096

// kernelHeaders is what Linux's iboe_get_mtu subtracts: GRH, UDP, BTH, XRC and atomic headers, ICRC.
const kernelHeaders = 40 + 8 + 12 + 4 + 28 + 4

// Payload returns the RDMA MTU that Linux derives from a netdev's MTU, or 0 if none fits.
func (m MTU) Payload() MTU {
	for payload := MaxPayload; payload >= 256; payload /= 2 {
		if payload.Netdev() <= m {
			return payload
		}
	}
	return 0
}

// Netdev returns the smallest netdev MTU that gives the RDMA MTU m.
func (m MTU) Netdev() MTU { return m + kernelHeaders }

// Packet returns the IP size of the largest packet with payload m: a write with immediate data.
func (m MTU) Packet(ipv6 bool) MTU {
	const udp, bth, reth, immediate, icrc = 8, 12, 16, 4, 4
	return m + ipHeader(ipv6) + udp + bth + reth + immediate + icrc
}

// Encapsulation names the optional headers of a packet.
type Encapsulation struct{ IPv6, VLAN bool }

// Overhead returns the line bytes that a middle packet of a message adds to its payload.
func (e Encapsulation) Overhead() Bytes {
	const preambleAndGap, ethernet, udp, bth, icrc, fcs, vlan = 20, 14, 8, 12, 4, 4, 4
	n := Bytes(preambleAndGap + ethernet + ipHeader(e.IPv6) + udp + bth + icrc + fcs)
	if e.VLAN {
		n += vlan
	}
	return n
}

// Goodput returns the most payload, in Gb/s, that a link can carry.
func Goodput(speed Speed, payload MTU, e Encapsulation) float64 {
	return speed.Gbps() * float64(payload) / float64(Bytes(payload)+e.Overhead())
}

func ipHeader(ipv6 bool) MTU {
	if ipv6 {
		return 40
	}
	return 20
}
