package probe

import (
	"bytes"
	"testing"

	"github.com/mdlayher/netlink"

	"rocectl/internal/model/fabric"
)

func FuzzLink(f *testing.F) {
	nest := func(kind uint16, inner ...netlink.Attribute) netlink.Attribute {
		data, err := netlink.MarshalAttributes(inner)
		if err != nil {
			f.Fatal(err)
		}
		return netlink.Attribute{Type: kind, Data: data}
	}
	f.Add(nest(0, nest(linkProperties, text(linkAltName, "rail0"))).Data)
	f.Add(nest(0, nest(linkInfo, text(infoKind, "vlan"), nest(infoData, netlink.Attribute{Type: vlanID, Data: []byte{7, 0}}))).Data)
	f.Fuzz(func(t *testing.T, link []byte) {
		var i fabric.Interface
		(&task{run: new(run)}).storeLink(&i, "eth0", link)
		if i.VLAN.Has() && !bytes.Contains(link, []byte("vlan")) {
			t.Errorf("%q is VLAN %d", link, i.VLAN.Value)
		}
	})
}

func FuzzCapabilities(f *testing.F) {
	f.Add([]byte{1, 0, 0x81, 0x10, 0, 0, 0, 0, 0x0d, 0, 1, 0, 0, 0, 0x1d, 0}) // error reporting, then ACS
	f.Add([]byte{1, 0, 1, 0x10})                                              // a loop
	f.Fuzz(func(t *testing.T, capabilities []byte) {
		whole := make([]byte, extendedEnd)
		copy(whole[extendedStart:], capabilities)
		space, err := walkCapabilities(bytes.NewReader(whole))
		if first := extendedStart + 8; err != nil || !bytes.Equal(space[:first], whole[:first]) {
			t.Errorf("the header and the first capability were not read: %v", err)
		}
	})
}
