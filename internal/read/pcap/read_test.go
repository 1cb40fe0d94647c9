package pcap

import (
	"bytes"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/testkit/testenv"
)

var (
	epoch    = time.Unix(1_700_000_000, 0)
	sender   = Endpoint{MAC{2, 0, 0, 0, 0, 1}, netip.MustParseAddr("192.0.2.1")}
	receiver = Endpoint{MAC{2, 0, 0, 0, 0, 2}, netip.MustParseAddr("192.0.2.2")}

	addresses = cmpopts.EquateComparable(netip.Addr{})
)

func data(psn uint32) Packet {
	return Packet{Src: sender, Dst: receiver, ToS: 106, Opcode: WriteMiddle, QP: 7, PSN: psn, Payload: 1024}
}

func answer(opcode Opcode, psn uint32, syndrome Syndrome) Packet {
	return Packet{Src: receiver, Dst: sender, ToS: 106, Opcode: opcode, QP: 9, PSN: psn, Syndrome: syndrome}
}

func written(tb testing.TB, snapLen int, write func(*Writer)) []byte {
	tb.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, snapLen)
	write(w)
	if err := w.Flush(); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// fileOf writes the packets a microsecond apart.
func fileOf(tb testing.TB, snapLen int, packets ...Packet) []byte {
	return written(tb, snapLen, func(w *Writer) {
		for i, p := range packets {
			w.Packet(epoch.Add(time.Duration(i)*time.Microsecond), p)
		}
	})
}

func read(tb testing.TB, file []byte) (*fabric.Capture, []*fabric.Problem) {
	tb.Helper()
	e, err := Read("x.pcap", bytes.NewReader(file))
	if err != nil {
		tb.Fatal(err)
	}
	return e.Captures[0], e.Problems
}

func readFile(tb testing.TB, path string) *fabric.Capture {
	tb.Helper()
	file, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	c, problems := read(tb, file)
	if len(problems) > 0 {
		tb.Fatal(problems)
	}
	return c
}

// The expected counts are tshark's.
func TestSoftRoCECaptures(t *testing.T) {
	type counts struct {
		Packets            int64
		Opcodes            map[uint8]int64
		DSCP               map[roce.DSCP]int64
		ECN                map[uint8]int64
		NAKs, Repeats, Cut int64
		Tag                *fabric.VLANTag
	}
	writes, managed := map[uint8]int64{6: 20, 8: 20, 17: 20}, map[uint8]int64{4: 32, 6: 20, 8: 20, 17: 52, 100: 10}
	plain := func(n int64, opcodes map[uint8]int64, tos roce.ToS) counts {
		return counts{Packets: n, Opcodes: opcodes, DSCP: map[roce.DSCP]int64{tos.DSCP(): n}, ECN: map[uint8]int64{uint8(tos & 3): n}}
	}
	marked, lossy, cut, tagged := plain(60, writes, 106), plain(594, map[uint8]int64{6: 120, 7: 238, 8: 121, 17: 115}, 106), plain(60, writes, 0), plain(60, writes, 106)
	marked.ECN = map[uint8]int64{2: 50, 3: 10}
	lossy.NAKs, lossy.Repeats, lossy.Cut = 15, 79, 479
	cut.Cut = 40
	tagged.Tag = &fabric.VLANTag{ID: 100, PCP: 3}
	want := map[string]counts{
		"ce": marked, "loss": lossy, "nocm-configfs106": cut, "vlan100": tagged,
		"cm-configfs106": plain(134, managed, 106), "cm-tclass106": plain(134, managed, 0), "ipv6": plain(60, writes, 106),
		"tclass0": plain(60, writes, 0), "tclass106": plain(60, writes, 106), "tclass26": plain(60, writes, 26),
	}
	for name, want := range want {
		t.Run(name, func(t *testing.T) {
			c := readFile(t, testenv.Shared(t, "corpus", "softroce", "pcap", name+".pcap"))
			got := counts{c.Packets, c.Opcodes, c.DSCP, c.ECN, c.NAKs, c.Retransmitted, c.CutShort, c.Flows[0].Tag}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if c.ICRCChecked != c.Packets-c.CutShort || c.BadICRC+c.CNPs+c.PFCFrames != 0 || c.CE != want.ECN[3] {
				t.Errorf("ICRC checked %d, bad %d; CNPs %d; PFC frames %d; CE %d", c.ICRCChecked, c.BadICRC, c.CNPs, c.PFCFrames, c.CE)
			}
			var bulk fabric.Flow
			for _, f := range c.Flows {
				if f.Payload > bulk.Payload {
					bulk = f
				}
			}
			payload := roce.Bytes(20 * 8192)
			if name == "loss" {
				payload = 100 * 16384
			}
			if bulk.MTU != 4096 || bulk.Payload != payload || bulk.Unseen != 0 || bulk.Answered == nil || bulk.Answered.SequenceNAKs != want.NAKs {
				t.Errorf("the writes are %+v, answered %+v", bulk, bulk.Answered)
			}
		})
	}
}

func TestOtherFileFormatsGiveTheSame(t *testing.T) {
	editcap := testenv.Program(t, "editcap")
	original := filepath.Join(t.TempDir(), "a.pcap")
	if err := os.WriteFile(original, fileOf(t, 0, data(1), data(3), answer(Acknowledge, 2, SequenceNAK), data(2), data(3)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"pcapng", "pcap"} {
		converted := filepath.Join(t.TempDir(), "b")
		if out, err := exec.Command(editcap, "-F", format, original, converted).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if diff := cmp.Diff(readFile(t, original), readFile(t, converted), addresses); diff != "" {
			t.Error(format, diff)
		}
	}
}

// pcapng writes one frame on each of as many interfaces.
func pcapng(tb testing.TB, dropped uint64, links []layers.LinkType, frames ...[]byte) []byte {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	var file bytes.Buffer
	w, err := pcapgo.NewNgWriter(&file, links[0])
	check(err)
	for i, frame := range frames {
		if i > 0 {
			_, err = w.AddInterface(pcapgo.NgInterface{LinkType: links[i]})
			check(err)
		}
		check(w.WritePacket(gopacket.CaptureInfo{Timestamp: epoch, InterfaceIndex: i, CaptureLength: len(frame), Length: len(frame)}, frame))
	}
	check(w.WriteInterfaceStats(0, pcapgo.NgInterfaceStatistics{LastUpdate: epoch, PacketsDropped: dropped}))
	check(w.Flush())
	return file.Bytes()
}

func TestMixedLinkTypesAndCaptureDrops(t *testing.T) {
	c, problems := read(t, pcapng(t, 12, []layers.LinkType{layers.LinkTypeIEEE802_11, layers.LinkTypeEthernet}, make([]byte, 40), data(1).Bytes()))
	if c.Packets != 2 || c.RoCE != 1 || c.Dropped != 12 || len(problems) != 1 || !strings.Contains(problems[0].Message, "802.11") {
		t.Errorf("got %+v, %v", c, problems)
	}
}

func TestEveryTruncationKeepsTheFramesBeforeIt(t *testing.T) {
	const fileHeader, record = 24, 16 + 64
	file := fileOf(t, 64, data(1), data(2), data(3))
	for n := range len(file) + 1 {
		e, err := Read("x.pcap", bytes.NewReader(file[:n]))
		frames, clean := int64(max(n-fileHeader, 0)/record), n >= fileHeader && (n-fileHeader)%record == 0
		if frames == 0 && !clean {
			if err == nil || !strings.HasPrefix(err.Error(), "x.pcap: ") {
				t.Errorf("%d bytes: error %v", n, err)
			}
			continue
		}
		if err != nil || e.Captures[0].Packets != frames || (len(e.Problems) == 0) != clean {
			t.Fatalf("%d bytes: %+v, %v", n, e, err)
		}
		if !clean && !strings.Contains(e.Problems[0].Message, "truncated") {
			t.Errorf("%d bytes: %v", n, e.Problems[0])
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, file := range map[string][]byte{
		"not a pcap or pcapng file": []byte("\n\r\r\nhca_id: mlx5_0\n"),
		"link type is InfiniBand":   pcapng(t, 0, []layers.LinkType{247}, make([]byte, 40)),
		"link type is 999;":         pcapng(t, 0, []layers.LinkType{999}, make([]byte, 40)),
		"damaged":                   append(fileOf(t, 0), bytes.Repeat([]byte{0x7f}, 64)...),
	} {
		if _, err := Read("x.pcap", bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestDamagedLengthIsNotReadIntoMemory(t *testing.T) {
	file := fileOf(t, 1<<31-1, data(1))
	file = append(file, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x70, 0, 0, 0, 0x70)
	e, err := Read("x.pcap", io.MultiReader(bytes.NewReader(file), zeros{}))
	if err != nil || e.Captures[0].Packets != 1 || !strings.Contains(e.Problems[0].Message, "over the limit") {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestSnapLengthTooShortIsSaid(t *testing.T) {
	c, problems := read(t, fileOf(t, 48, data(1)))
	if c.RoCE != 0 || len(problems) != 1 || !strings.Contains(problems[0].Message, "snap length") {
		t.Errorf("got %+v, %v", c, problems)
	}
}

func TestFlowsPastTheLimitCountInTotals(t *testing.T) {
	packets := make([]Packet, MaxFlows+5)
	for i := range packets {
		packets[i] = data(1)
		packets[i].QP = uint32(i)
	}
	c, problems := read(t, fileOf(t, 64, packets...))
	if len(c.Flows) != MaxFlows || c.Untracked != 5 || c.DSCP[26] != MaxFlows+5 || len(problems) != 1 {
		t.Errorf("%d flows, %d untracked, %v, %v", len(c.Flows), c.Untracked, c.DSCP, problems)
	}
}

func FuzzRead(f *testing.F) {
	small := data(1)
	small.Payload = 8
	f.Add(fileOf(f, 0, small, answer(Acknowledge, 1, SequenceNAK), answer(CNP, 0, 0)))
	f.Add(written(f, 0, func(w *Writer) { w.PFC(epoch, sender.MAC, roce.SetOf(3), 100) }))
	f.Add(pcapng(f, 1, []layers.LinkType{layers.LinkTypeEthernet}, small.Bytes()))
	f.Fuzz(func(t *testing.T, file []byte) {
		e, err := Read("x.pcap", bytes.NewReader(file))
		if err != nil {
			return
		}
		var snapshot bytes.Buffer
		if err := e.Write(&snapshot); err != nil {
			t.Fatal(err)
		}
		back, err := fabric.ReadSnapshot("s", &snapshot)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(e.Captures, back.Captures, addresses); diff != "" {
			t.Error("a snapshot changed the capture:", diff)
		}
	})
}
