package pcap

import (
	"encoding/binary"
	"hash/crc32"
	"net"
)

// EtherTypes.
const (
	etherIPv4    = 0x0800
	etherIPv6    = 0x86dd
	etherVLAN    = 0x8100
	etherQinQ    = 0x88a8
	etherControl = 0x8808
	etherRoCEv1  = 0x8915
)

// MAC control opcodes.
const (
	controlPause = 0x0001
	controlPFC   = 0x0101
)

// Header sizes, and IP protocols.
const (
	ethernetLen = 14
	ipv4Len     = 20
	ipv6Len     = 40 // also of RoCEv1's GRH
	udpLen      = 8
	bthLen      = 12
	icrcLen     = 4

	protocolUDP = 17
	protocolGRE = 47
)

// The values of the two ECN bits that matter here.
const (
	notECT = 0
	// CE is Congestion Experienced: OR it into a ToS to mark a packet.
	CE = 3
)

// Opcode is the first byte of the base transport header: three bits of transport, five of operation.
type Opcode uint8

// Opcodes of the reliable connection, and the CNP.
const (
	SendFirst    Opcode = 0x00
	SendMiddle   Opcode = 0x01
	SendOnly     Opcode = 0x04
	WriteFirst   Opcode = 0x06
	WriteMiddle  Opcode = 0x07
	WriteLast    Opcode = 0x08
	WriteOnly    Opcode = 0x0a
	ReadRequest  Opcode = 0x0c
	ReadFirst    Opcode = 0x0d
	ReadMiddle   Opcode = 0x0e
	ReadLast     Opcode = 0x0f
	ReadOnly     Opcode = 0x10
	Acknowledge  Opcode = 0x11
	AtomicAnswer Opcode = 0x12
	CNP          Opcode = 0x81
)

// Transports.
const (
	reliable   Opcode = 0x00
	unreliable Opcode = 0x20
	datagram   Opcode = 0x60
	extended   Opcode = 0xa0 // XRC
)

func (o Opcode) transport() Opcode { return o & 0xe0 }
func (o Opcode) operation() Opcode { return o & 0x1f }

// sequenced reports whether the packet's sequence number follows the one before it to the same queue pair.
func (o Opcode) sequenced() bool {
	return o.transport() == reliable || o.transport() == unreliable || o.transport() == extended
}

func (o Opcode) isAcknowledgement() bool {
	return o.sequenced() && (o.operation() == Acknowledge || o.operation() == AtomicAnswer)
}

func (o Opcode) isReadResponse() bool {
	return o.sequenced() && o.operation() >= ReadFirst && o.operation() <= ReadOnly
}

// fillsMTU reports whether more of the message follows, so that the payload is exactly the path MTU.
func (o Opcode) fillsMTU() bool {
	switch o.operation() {
	case SendFirst, SendMiddle, WriteFirst, WriteMiddle, ReadFirst, ReadMiddle:
		return o.sequenced()
	}
	return false
}

// extensionLens gives, by operation, the bytes of RETH, AETH, immediate data and the like after the base header.
var extensionLens = [32]int{
	0x03: 4, 0x05: 4, 0x06: 16, 0x09: 4, 0x0a: 16, 0x0b: 20, 0x0c: 16, 0x0d: 4, 0x0f: 4, 0x10: 4,
	0x11: 4, 0x12: 12, 0x13: 28, 0x14: 28, 0x16: 4, 0x17: 4,
}

func (o Opcode) extensionLen() int {
	const cnpReserved, deth, xrceth = 16, 8, 4
	n := extensionLens[o.operation()]
	switch {
	case o == CNP:
		return cnpReserved
	case o.transport() == datagram:
		return n + deth
	case o.transport() == extended && !o.isAcknowledgement() && !o.isReadResponse():
		return n + xrceth
	}
	return n
}

// Syndrome is the first byte of an acknowledgement's header.
type Syndrome uint8

// The syndromes. The low five bits of ACK are a credit count, and those of NotReady a timer.
const (
	ACK         Syndrome = 0x1f
	NotReady    Syndrome = 0x20
	SequenceNAK Syndrome = 0x60
	AccessNAK   Syndrome = 0x62
)

func (s Syndrome) isNAK() bool      { return s>>5 == SequenceNAK>>5 }
func (s Syndrome) isNotReady() bool { return s>>5 == NotReady>>5 }

// checksummer computes ICRCs. Its buffer keeps that free of allocation.
type checksummer struct{ masked []byte }

// icrc returns the invariant CRC of a RoCEv2 packet, given from its IP header up to the ICRC.
// Fields that a router may change count as ones, so an ECN mark leaves it valid.
func (c *checksummer) icrc(packet []byte, ipLen int) uint32 {
	const ones = 0xff
	headers := ipLen + udpLen + bthLen
	c.masked = append(binary.BigEndian.AppendUint64(c.masked[:0], 1<<64-1), packet[:headers]...)
	h := c.masked[8:]
	if h[0]>>4 == 4 {
		h[1], h[8], h[10], h[11] = ones, ones, ones, ones // ToS, TTL, checksum
	} else {
		h[0], h[1], h[2], h[3], h[7] = h[0]|0x0f, ones, ones, ones, ones // class, flow label, hop limit
	}
	h[ipLen+6], h[ipLen+7] = ones, ones // UDP checksum
	h[ipLen+udpLen+4] = ones            // FECN, BECN and reserved bits
	return crc32.Update(crc32.ChecksumIEEE(c.masked), crc32.IEEETable, packet[headers:])
}

// MAC is an Ethernet address.
type MAC [6]byte

// String gives lower case with colons, or "" for the zero address.
func (m MAC) String() string {
	if m == (MAC{}) {
		return ""
	}
	return net.HardwareAddr(m[:]).String()
}
