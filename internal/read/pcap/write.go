package pcap

import (
	"bufio"
	"encoding/binary"
	"io"
	"net/netip"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Endpoint is one end of a packet.
type Endpoint struct {
	MAC  MAC
	Addr netip.Addr // IPv4 at both ends, or IPv6 at both
}

// Packet describes a RoCEv2 packet. Its payload is zeros.
type Packet struct {
	Src, Dst Endpoint
	Tag      *fabric.VLANTag
	ToS      roce.ToS
	ID       uint16 // IPv4's identification
	SrcPort  uint16

	Opcode   Opcode
	QP       uint32   // the destination's
	PSN      uint32   // taken modulo 2^24
	Syndrome Syndrome // of an Acknowledge
	Payload  int      // bytes, at most roce.MaxPayload
}

// Writer writes a pcap file of Ethernet frames with nanosecond times. The first error stops it, and Flush returns that.
type Writer struct {
	out     *bufio.Writer
	file    *pcapgo.Writer
	snapLen int
	buffer  []byte
	sums    checksummer
	err     error
}

// NewWriter returns a Writer that keeps the first snapLen bytes of each frame, or all of them if snapLen is 0.
func NewWriter(w io.Writer, snapLen int) *Writer {
	if snapLen <= 0 {
		snapLen = 1<<16 - 1
	}
	out := bufio.NewWriterSize(w, bufferSize)
	file := pcapgo.NewWriterNanos(out)
	return &Writer{out: out, file: file, snapLen: snapLen, err: file.WriteFileHeader(uint32(snapLen), layers.LinkTypeEthernet)}
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	if w.err != nil {
		return w.err
	}
	return w.out.Flush()
}

// Frame writes any Ethernet frame, given without its check sequence.
func (w *Writer) Frame(at time.Time, frame []byte) {
	if w.err == nil {
		kept := frame[:min(len(frame), w.snapLen)]
		w.err = w.file.WritePacket(gopacket.CaptureInfo{Timestamp: at, CaptureLength: len(kept), Length: len(frame)}, kept)
	}
}

// Packet writes a RoCEv2 packet.
func (w *Writer) Packet(at time.Time, p Packet) {
	w.buffer = p.appendTo(w.buffer[:0], &w.sums)
	w.Frame(at, w.buffer)
}

// PFC writes a frame that pauses the priorities for so many quanta of 512 bit times, or with 0 resumes them.
func (w *Writer) PFC(at time.Time, from MAC, priorities roce.PrioritySet, quanta uint16) {
	frame := controlFrame(from, controlPFC, uint16(priorities))
	for p := range priorities.All() {
		be.PutUint16(frame[ethernetLen+4+2*int(p):], quanta)
	}
	w.Frame(at, frame)
}

// GlobalPause writes an 802.3x frame, which pauses the whole link.
func (w *Writer) GlobalPause(at time.Time, from MAC, quanta uint16) {
	w.Frame(at, controlFrame(from, controlPause, quanta))
}

func controlFrame(from MAC, opcode, argument uint16) []byte {
	const shortest = 60
	b := append(make([]byte, 0, shortest), 0x01, 0x80, 0xc2, 0, 0, 0x01)
	b = be.AppendUint16(append(b, from[:]...), etherControl)
	return be.AppendUint16(be.AppendUint16(b, opcode), argument)[:shortest]
}

// Bytes returns the packet as an Ethernet frame, with its ICRC.
func (p Packet) Bytes() []byte { return p.appendTo(nil, new(checksummer)) }

func (p Packet) appendTo(b []byte, sums *checksummer) []byte {
	const defaultPartition, becn = 0xffff, 0x40
	b = append(append(b, p.Dst.MAC[:]...), p.Src.MAC[:]...)
	if p.Tag != nil {
		b = be.AppendUint16(be.AppendUint16(b, etherVLAN), uint16(p.Tag.PCP)<<13|uint16(p.Tag.ID))
	}
	pad := -p.Payload & 3
	body := p.Opcode.extensionLen() + p.Payload + pad
	udpLength := udpLen + bthLen + body + icrcLen

	ip := len(b) + 2
	b = p.appendIP(b, udpLength)
	ipLen := len(b) - ip
	b = be.AppendUint16(be.AppendUint16(b, p.SrcPort), roce.UDPPort)
	b = be.AppendUint16(be.AppendUint16(b, uint16(udpLength)), 0)

	bth := len(b)
	b = be.AppendUint16(append(b, byte(p.Opcode), byte(pad<<4)), defaultPartition)
	b = be.AppendUint32(be.AppendUint32(b, p.QP&psnMask), p.PSN&psnMask)
	b = append(b, make([]byte, body)...)
	if p.Opcode == CNP {
		b[bth+4] = becn
	} else if p.Opcode.isAcknowledgement() {
		b[bth+bthLen] = byte(p.Syndrome)
	}
	return binary.LittleEndian.AppendUint32(b, sums.icrc(b[ip:], ipLen))
}

// appendIP appends the EtherType and the IP header.
func (p Packet) appendIP(b []byte, udpLength int) []byte {
	const hops, dontFragment = 64, 0x40
	if !p.Src.Addr.Is4() {
		b = be.AppendUint32(be.AppendUint16(b, etherIPv6), 6<<28|uint32(p.ToS)<<20)
		b = append(be.AppendUint16(b, uint16(udpLength)), protocolUDP, hops)
		src, dst := p.Src.Addr.As16(), p.Dst.Addr.As16()
		return append(append(b, src[:]...), dst[:]...)
	}
	b = append(be.AppendUint16(b, etherIPv4), 0x45, byte(p.ToS))
	b = be.AppendUint16(be.AppendUint16(b, uint16(ipv4Len+udpLength)), p.ID)
	src, dst := p.Src.Addr.As4(), p.Dst.Addr.As4()
	b = append(append(append(b, dontFragment, 0, hops, protocolUDP, 0, 0), src[:]...), dst[:]...)

	header, sum := b[len(b)-ipv4Len:], uint32(0)
	for i := 0; i < ipv4Len; i += 2 {
		sum += uint32(be.Uint16(header[i:]))
	}
	sum = sum&0xffff + sum>>16
	be.PutUint16(header[10:], ^uint16(sum+sum>>16))
	return b
}
