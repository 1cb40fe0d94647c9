package dcb

import (
	"encoding/binary"
	"errors"
	"runtime"
	"testing"

	"github.com/mdlayher/netlink"
)

// test/lab checks the requests against a real kernel and iproute2.

func TestLayoutsHaveTheKernelsSizes(t *testing.T) {
	got := [...]int{binary.Size(PFC{}), binary.Size(ETS{}), binary.Size(Buffer{}), binary.Size(App{})}
	if want := [...]int{136, 59, 44, 4}; got != want {
		t.Errorf("sizes are %v, want %v", got, want)
	}
}

func TestOnlyDSCPEntriesMakeTrust(t *testing.T) {
	byPort := App{Selector: 3, Priority: 3, Protocol: 4791}
	if _, trusted := (Apps{byPort}).DSCP(); trusted {
		t.Error("an entry for a UDP port made the port trust DSCP")
	}
	m, trusted := Apps{byPort, DSCPApp(26, 3), DSCPApp(26, 5), DSCPApp(48, 6)}.DSCP()
	if !trusted || m.String() != "26:3,5 48:6" {
		t.Errorf("got %q, trusted %v", m, trusted)
	}
}

func TestLoopbackHasNoDCB(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("DCB netlink is Linux's")
	}
	c, err := Dial()
	if err != nil {
		t.Skip(err)
	}
	defer c.Close()
	if _, err := c.Settings("lo"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecodeSettings(f *testing.F) {
	e := netlink.NewAttributeEncoder()
	_ = structure(attrPFC, PFC{Enabled: 8})(e)
	_ = table(Apps{DSCPApp(26, 3)})(e)
	seed, _ := e.Encode()
	f.Add(seed)
	f.Add(seed[:20])
	f.Fuzz(func(_ *testing.T, data []byte) {
		s, _ := decodeSettings(data)
		s.Apps.DSCP()
	})
}
