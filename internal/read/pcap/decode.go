package pcap

import (
	"encoding/binary"
	"net/netip"

	"github.com/gopacket/gopacket/layers"

	"rocectl/internal/model/roce"
)

var be = binary.BigEndian

// frameKind is what a frame turned out to be.
type frameKind int

const (
	otherFrame frameKind = iota
	roceFrame
	pauseFrame
	shortFrame   // RoCE or a pause, but cut before the fields that are read
	foreignFrame // of a link type that is not read
)

// frame holds the fields of one frame. It is decoded in place, by hand: gopacket's layers have no RoCE or PFC.
type frame struct {
	mac    MAC
	tagged bool
	tci    uint16

	src, dst netip.Addr
	v1       bool
	tos      roce.ToS
	id       uint16 // IPv4's identification
	srcPort  uint16

	opcode      Opcode
	qp, psn     uint32
	syndrome    Syndrome
	hasSyndrome bool
	payload     int
	// whole is a RoCEv2 packet from its IP header through its ICRC, or nil if it was cut short.
	whole []byte
	ipLen int

	global bool
	paused roce.PrioritySet
	quanta [roce.Priorities]uint16
}

func (f *frame) decode(link layers.LinkType, data []byte) frameKind {
	const cookedLen, cooked2Len = 16, 20
	*f = frame{}
	switch link {
	case layers.LinkTypeEthernet:
		return f.ethernet(data, true)
	case layers.LinkTypeLinuxSLL:
		if len(data) >= cookedLen {
			f.mac = MAC(data[6:12])
			return f.network(be.Uint16(data[14:]), data[cookedLen:], true)
		}
	case layers.LinkTypeLinuxSLL2:
		if len(data) >= cooked2Len {
			f.mac = MAC(data[12:18])
			return f.network(be.Uint16(data), data[cooked2Len:], true)
		}
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6:
		return f.ip(data, true)
	default:
		return foreignFrame
	}
	return otherFrame
}

// ethernet decodes a frame. Only an outer one may hold a mirrored frame, which bounds the nesting.
func (f *frame) ethernet(data []byte, outer bool) frameKind {
	if len(data) < ethernetLen {
		return otherFrame
	}
	f.mac, f.tagged = MAC(data[6:12]), false
	return f.network(be.Uint16(data[12:]), data[ethernetLen:], outer)
}

func (f *frame) network(etherType uint16, data []byte, outer bool) frameKind {
	for (etherType == etherVLAN || etherType == etherQinQ) && len(data) >= 4 {
		if !f.tagged {
			f.tagged, f.tci = true, be.Uint16(data)
		}
		etherType, data = be.Uint16(data[2:]), data[4:]
	}
	switch etherType {
	case etherIPv4, etherIPv6:
		return f.ip(data, outer)
	case etherControl:
		return f.control(data)
	case etherRoCEv1:
		if len(data) < ipv6Len {
			return shortFrame
		}
		f.v1 = true
		f.src, f.dst = netip.AddrFrom16([16]byte(data[8:])).Unmap(), netip.AddrFrom16([16]byte(data[24:])).Unmap()
		return f.transport(data[ipv6Len:], int(be.Uint16(data[4:])))
	}
	return otherFrame
}

func (f *frame) ip(data []byte, outer bool) frameKind {
	var protocol byte
	var length int
	switch {
	case len(data) >= ipv4Len && data[0]>>4 == 4:
		const fragment = 0x3fff
		if f.ipLen = int(data[0]&0x0f) * 4; f.ipLen < ipv4Len || be.Uint16(data[6:])&fragment != 0 {
			return otherFrame
		}
		f.tos, f.id, protocol, length = roce.ToS(data[1]), be.Uint16(data[4:]), data[9], int(be.Uint16(data[2:]))
		f.src, f.dst = netip.AddrFrom4([4]byte(data[12:])), netip.AddrFrom4([4]byte(data[16:]))
	case len(data) >= ipv6Len && data[0]>>4 == 6:
		f.ipLen, f.id = ipv6Len, 0
		f.tos, protocol, length = roce.ToS(be.Uint16(data)>>4), data[6], ipv6Len+int(be.Uint16(data[4:]))
		f.src, f.dst = netip.AddrFrom16([16]byte(data[8:])), netip.AddrFrom16([16]byte(data[24:]))
	default:
		return otherFrame
	}
	next := data[min(f.ipLen, len(data)):]
	switch {
	case protocol == protocolGRE && outer:
		return f.mirrored(next)
	case protocol != protocolUDP || len(next) < 4 || be.Uint16(next[2:]) != roce.UDPPort:
		return otherFrame
	case len(next) < udpLen:
		return shortFrame
	}
	f.srcPort = be.Uint16(next)
	if length <= len(data) { // anything after it is padding, a frame check sequence or a tap's trailer
		f.whole = data[:length]
	}
	return f.transport(next[udpLen:], length-f.ipLen-udpLen)
}

// transport decodes the base transport header. length is what the wire held from there on.
func (f *frame) transport(data []byte, length int) frameKind {
	switch {
	case length < bthLen+icrcLen:
		return otherFrame
	case len(data) < bthLen:
		return shortFrame
	}
	f.opcode, f.qp, f.psn = Opcode(data[0]), be.Uint32(data[4:])&psnMask, be.Uint32(data[8:])&psnMask
	pad := int(data[1] >> 4 & 3)
	f.payload = max(length-bthLen-f.opcode.extensionLen()-pad-icrcLen, 0)
	if f.opcode.isAcknowledgement() && len(data) > bthLen {
		f.syndrome, f.hasSyndrome = Syndrome(data[bthLen]), true
	}
	return roceFrame
}

// mirrored decodes the frame that a switch's mirror session wrapped in GRE.
func (f *frame) mirrored(gre []byte) frameKind {
	const hasChecksum, hasKey, hasSequence = 0x80, 0x20, 0x10
	const bridged, erspan, erspan3 = 0x6558, 0x88be, 0x22eb
	if len(gre) < 4 {
		return otherFrame
	}
	skip := 4
	for _, flag := range []byte{hasChecksum, hasKey, hasSequence} {
		if gre[0]&flag != 0 {
			skip += 4
		}
	}
	switch be.Uint16(gre[2:]) {
	case bridged:
	case erspan:
		if gre[0]&hasSequence != 0 { // type II; type I has no header of its own
			skip += 8
		}
	case erspan3:
		if skip += 12; skip <= len(gre) && gre[skip-1]&1 != 0 { // a platform's own header follows
			skip += 8
		}
	default:
		return otherFrame
	}
	return f.ethernet(gre[min(skip, len(gre)):], false)
}

func (f *frame) control(data []byte) frameKind {
	if len(data) < 4 {
		return shortFrame
	}
	switch be.Uint16(data) {
	case controlPause:
		f.global, f.paused, f.quanta[0] = true, roce.SetOf(0), be.Uint16(data[2:])
	case controlPFC:
		if len(data) < 4+2*roce.Priorities {
			return shortFrame
		}
		f.paused = roce.PrioritySet(data[3])
		for p := range f.quanta {
			f.quanta[p] = be.Uint16(data[4+2*p:])
		}
	default:
		return otherFrame
	}
	return pauseFrame
}
