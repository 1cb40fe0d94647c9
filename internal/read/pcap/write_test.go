package pcap

import (
	"bytes"
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/testkit/testenv"
)

func TestTsharkDecodesWhatIsWritten(t *testing.T) {
	cnp, six := answer(CNP, 0, 0), data(psnMask)
	cnp.ToS = roce.DSCP(48).ToS()
	six.Src.Addr, six.Dst.Addr = netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2")
	six.Tag, six.ToS = &fabric.VLANTag{ID: 100, PCP: 3}, 106|CE
	file := written(t, 0, func(w *Writer) {
		w.Packet(epoch, six)
		w.Packet(epoch, answer(Acknowledge, 8, SequenceNAK))
		w.Packet(epoch, cnp)
		w.PFC(epoch, receiver.MAC, roce.SetOf(3), 65535)
		w.GlobalPause(epoch, receiver.MAC, 512)
	})
	tshark := exec.Command(testenv.Program(t, "tshark"), "-n", "-r", "-", "-o", "ip.check_checksum:TRUE", "-T", "fields")
	for field := range strings.FieldsSeq(`vlan.id vlan.priority ip.checksum.status ip.dsfield.dscp ipv6.tclass.dscp ipv6.tclass.ecn
		infiniband.bth.opcode infiniband.bth.destqp infiniband.bth.psn infiniband.aeth.syndrome
		macc.opcode macc.cbfc.enbv macc.cbfc.pause_time.c3 macc.pause_time _ws.malformed`) {
		tshark.Args = append(tshark.Args, "-e", field)
	}
	tshark.Stdin = bytes.NewReader(file)
	out, err := tshark.Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(string(out)) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{"100 3 26 3 7 0x000007 16777215", "1 26 17 0x000009 8 96", "1 48 129 0x000009 0", "0x0101 0x0008 65535", "0x0001 512"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	c, _ := read(t, file)
	if c.CE != 1 || c.NAKs != 1 || c.CNPs != 1 || c.Flows[1].CNPDSCP[48] != 1 || c.PFCFrames != 1 || c.Pauses[0].Quanta != 65535 || c.Pauses[1].Quanta != 512 || c.BadICRC != 0 {
		t.Errorf("read back as %+v", c)
	}
}
