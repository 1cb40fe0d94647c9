package pcap

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/gopacket/gopacket/layers"
)

func inGRE(frame []byte, gre ...byte) []byte {
	outer := data(0).Bytes()[:ethernetLen+ipv4Len]
	outer[ethernetLen+1], outer[ethernetLen+9] = 0, protocolGRE
	return slices.Concat(outer, gre, frame)
}

type encapsulation struct {
	link  layers.LinkType
	frame []byte
}

func encapsulations() map[string]encapsulation {
	frame := data(5).Bytes()
	ip, mac := frame[ethernetLen:], sender.MAC[:]
	six := data(5)
	six.Src.Addr, six.Dst.Addr = netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2")
	const ethernet = layers.LinkTypeEthernet
	return map[string]encapsulation{
		"plain":      {ethernet, frame},
		"IPv6":       {ethernet, six.Bytes()},
		"trailer":    {ethernet, slices.Concat(frame, []byte{1, 2, 3, 4})},
		"two tags":   {ethernet, slices.Concat(frame[:12], []byte{0x88, 0xa8, 0, 1, 0x81, 0, 0, 2}, frame[12:])},
		"cooked":     {layers.LinkTypeLinuxSLL, slices.Concat([]byte{0, 0, 0, 1, 0, 6}, mac, []byte{0, 0, 8, 0}, ip)},
		"cooked 2":   {layers.LinkTypeLinuxSLL2, slices.Concat([]byte{8, 0, 0, 0, 0, 0, 0, 3, 0, 1, 0, 6}, mac, []byte{0, 0}, ip)},
		"raw":        {layers.LinkTypeRaw, ip},
		"GRE":        {ethernet, inGRE(frame, 0, 0, 0x65, 0x58)},
		"ERSPAN I":   {ethernet, inGRE(frame, 0, 0, 0x88, 0xbe)},
		"ERSPAN II":  {ethernet, inGRE(frame, 0x10, 0, 0x88, 0xbe, 0, 0, 0, 1, 0x10, 0, 0, 1, 0, 0, 0, 0)},
		"ERSPAN III": {ethernet, inGRE(frame, 0x10, 0, 0x22, 0xeb, 0, 0, 0, 1, 0x20, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0)},
	}
}

func TestEncapsulations(t *testing.T) {
	for name, e := range encapsulations() {
		c, _ := read(t, pcapng(t, 0, []layers.LinkType{e.link}, e.frame))
		if len(c.Flows) != 1 || c.DSCP[26] != 1 || c.ICRCChecked != 1 || c.BadICRC != 0 || c.Flows[0].MTU != 1024 || c.Flows[0].QP != 7 {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestRoCEv1(t *testing.T) {
	v2 := data(5).Bytes()
	transport := v2[ethernetLen+ipv4Len+udpLen:]
	src, dst := sender.Addr.As16(), receiver.Addr.As16()
	grh := slices.Concat(be.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(transport))), []byte{0x1b, 1}, src[:], dst[:])
	c, _ := read(t, written(t, 0, func(w *Writer) { w.Frame(epoch, slices.Concat(v2[:12], []byte{0x89, 0x15}, grh, transport)) }))
	if f := c.Flows[0]; c.RoCEv1 != 1 || len(c.DSCP) != 0 || f.Version != 1 || f.Src != sender.Addr || f.MTU != 1024 || f.NotECT != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestICRCIgnoresOnlyWhatARouterChanges(t *testing.T) {
	const ip = ethernetLen
	for name, test := range map[string]struct {
		offset int
		bad    int64
	}{
		"ECN": {ip + 1, 0}, "TTL": {ip + 8, 0}, "MAC": {3, 0},
		"address": {ip + 15, 1}, "sequence number": {ip + ipv4Len + udpLen + 11, 1}, "payload": {500, 1},
	} {
		frame := data(1).Bytes()
		frame[test.offset] ^= 1
		if c, _ := read(t, written(t, 0, func(w *Writer) { w.Frame(epoch, frame) })); c.BadICRC != test.bad || c.Flows[0].BadICRC != test.bad {
			t.Errorf("changing the %s gives %d bad ICRCs", name, c.BadICRC)
		}
	}
}

func TestOtherTrafficIsNotRoCE(t *testing.T) {
	otherPort, fragment := data(1).Bytes(), data(1).Bytes()
	otherPort[ethernetLen+ipv4Len+3]++
	fragment[ethernetLen+7] = 9
	c, problems := read(t, written(t, 0, func(w *Writer) { w.Frame(epoch, otherPort); w.Frame(epoch, fragment) }))
	if c.Packets != 2 || c.RoCE != 0 || len(problems) != 0 {
		t.Errorf("got %+v, %v", c, problems)
	}
}

func FuzzDecode(f *testing.F) {
	for _, e := range encapsulations() {
		f.Add(uint16(e.link), e.frame[:128])
	}
	f.Fuzz(func(t *testing.T, link uint16, data []byte) {
		var fr frame
		if fr.decode(layers.LinkType(link), data) == roceFrame && fr.whole != nil && len(fr.whole) < fr.ipLen+udpLen+bthLen+icrcLen {
			t.Errorf("a whole packet of %d bytes has no room for its headers", len(fr.whole))
		}
	})
}
