package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/pcap"
	"rocectl/internal/testkit/testenv"
)

type captured struct {
	Version, Packets, CE, NAKs, Retransmitted, CNPs int
	PFCFrames                                       int `json:"pfc_frames"`
	DSCP                                            map[int]int
	Findings, Causes                                []struct {
		Rule, Severity string
		Where          []fabric.Place
	}
}

func (c captured) findings() string {
	var found []string
	for _, f := range c.Findings {
		found = append(found, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Where))
	}
	return strings.Join(found, "; ")
}

// piped runs a command on a capture that comes on standard input.
func piped(t *testing.T, file []byte, args ...string) (exit int, stdout, stderr string) {
	var out, notes strings.Builder
	exit = Run(t.Context(), args, bytes.NewReader(file), &out, &notes)
	return exit, out.String(), notes.String()
}

func judgeCapture(t *testing.T, file []byte, args ...string) (c captured) {
	t.Helper()
	exit, out, notes := piped(t, file, append(args, "-", "--format", "json")...)
	if err := json.Unmarshal([]byte(out), &c); err != nil || c.Version != 1 || (exit == 1) != strings.Contains(c.findings(), "error ") {
		t.Fatalf("exit %d, %v: %s%s", exit, err, out, notes)
	}
	return c
}

// The counts are tshark's.
func TestPcapOfSoftRoCE(t *testing.T) {
	const client = " [10.78.0.11]"
	for name, want := range map[string]struct {
		packets, dscp, ce, naks, resent int
		findings                        string
	}{
		"tclass106": {60, 26, 0, 0, 0, ""}, "ipv6": {60, 26, 0, 0, 0, ""}, "vlan100": {60, 26, 0, 0, 0, ""}, "cm-configfs106": {134, 26, 0, 0, 0, ""},
		"tclass0":          {60, 0, 0, 0, 0, "warning qos-tos" + client},
		"nocm-configfs106": {60, 0, 0, 0, 0, "warning qos-tos" + client},
		"tclass26":         {60, 6, 0, 0, 0, "warning qos-tos" + client},
		"cm-tclass106":     {134, 0, 0, 0, 0, "warning qos-tos [10.78.0.11 10.78.0.12]"},
		"ce":               {60, 26, 10, 0, 0, "error traffic-no-cnp [10.78.0.12]"},
		"loss":             {594, 26, 0, 15, 79, "error traffic-loss" + client},
	} {
		file, err := os.ReadFile(testenv.Shared(t, "corpus", "softroce", "pcap", name+".pcap"))
		if err != nil {
			t.Fatal(err)
		}
		c := judgeCapture(t, file, "pcap")
		if c.Packets != want.packets || c.DSCP[want.dscp] != want.packets || c.CE != want.ce || c.NAKs != want.naks || c.Retransmitted != want.resent ||
			c.CNPs+c.PFCFrames != 0 || c.findings() != want.findings {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

// sampleTraffic writes frames between 192.0.2.1 and 192.0.2.2, 50 µs apart.
type sampleTraffic struct {
	*pcap.Writer
	now time.Time
}

func endpoint(n byte) pcap.Endpoint {
	return pcap.Endpoint{MAC: pcap.MAC{2, 0, 0, 0, 0, n}, Addr: netip.AddrFrom4([4]byte{192, 0, 2, n})}
}

func (w *sampleTraffic) tick() time.Time { w.now = w.now.Add(50 * time.Microsecond); return w.now }

func dataPacket(tos roce.ToS, psn uint32) pcap.Packet {
	return pcap.Packet{Src: endpoint(1), Dst: endpoint(2), ToS: tos, Opcode: pcap.WriteMiddle, QP: 7, PSN: psn, Payload: 4096}
}

func (w *sampleTraffic) data(tos roce.ToS, psns ...uint32) {
	for _, psn := range psns {
		w.Packet(w.tick(), dataPacket(tos, psn))
	}
}

func (w *sampleTraffic) answer(opcode pcap.Opcode, tos roce.ToS, syndrome pcap.Syndrome) {
	w.Packet(w.tick(), pcap.Packet{Src: endpoint(2), Dst: endpoint(1), ToS: tos, Opcode: opcode, QP: 9, PSN: 2, Syndrome: syndrome})
}

// pause pauses for 20 ms, each time for so many quanta. At 400G 39,063 of them last until the next frame.
func (w *sampleTraffic) pause(priority roce.Priority, quanta uint16) {
	for range 400 {
		w.PFC(w.tick(), endpoint(2).MAC, roce.SetOf(priority), quanta)
	}
}

func recorded(t *testing.T, write func(*sampleTraffic)) []byte {
	var file bytes.Buffer
	w := &sampleTraffic{pcap.NewWriter(&file, 0), time.Unix(1_700_000_000, 0)}
	if write(w); w.Flush() != nil {
		t.Fatal(w.Flush())
	}
	return file.Bytes()
}

func savedAs(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPcapFindings(t *testing.T) {
	design := savedAs(t, "fabric.yaml", "version: 1\nprofile: lossless\nmtu: 9000\n")
	const sender, receiver, pauser = " [192.0.2.1]", " [192.0.2.2]", " [02:00:00:00:00:02]"
	marked := func(w *sampleTraffic) { w.data(107, 1, 2, 3, 4, 5); w.answer(pcap.Acknowledge, 106, pcap.ACK) }
	for name, test := range map[string]struct {
		write func(*sampleTraffic)
		want  string
	}{
		"a wrap":                {func(w *sampleTraffic) { w.data(106, 1<<24-2, 1<<24-1, 0, 1) }, ""},
		"missed by the capture": {func(w *sampleTraffic) { w.data(106, 1, 2, 9, 10); w.answer(pcap.Acknowledge, 106, pcap.ACK) }, ""},
		"reordered":             {func(w *sampleTraffic) { w.data(106, 1, 4, 2, 3, 6, 5) }, ""},
		"lost": {func(w *sampleTraffic) {
			w.data(106, 1, 3)
			w.answer(pcap.Acknowledge, 106, pcap.SequenceNAK)
			w.data(106, 2, 3)
		}, "error traffic-loss" + sender},
		"timed out":             {func(w *sampleTraffic) { w.data(106, 1, 2, 3, 4, 5, 6, 4, 5, 6) }, "error traffic-loss" + sender},
		"NAKs alone":            {func(w *sampleTraffic) { w.answer(pcap.Acknowledge, 106, pcap.SequenceNAK) }, "error traffic-loss" + receiver},
		"wrong DSCP":            {func(w *sampleTraffic) { w.data(26, 1, 2) }, "error qos-tos" + sender},
		"not ECN-capable":       {func(w *sampleTraffic) { w.data(104, 1, 2) }, "error ecn-off" + sender},
		"marks answered":        {func(w *sampleTraffic) { marked(w); w.answer(pcap.CNP, 194, 0) }, ""},
		"marks unanswered":      {marked, "error traffic-no-cnp" + receiver},
		"marks, one direction":  {func(w *sampleTraffic) { w.data(107, 1, 2, 3, 4, 5) }, ""},
		"CNP in the data class": {func(w *sampleTraffic) { marked(w); w.answer(pcap.CNP, 106, 0) }, "error qos-cnp" + receiver},
		"light pauses":          {func(w *sampleTraffic) { w.pause(3, 1000) }, ""},
		"heavy pauses":          {func(w *sampleTraffic) { w.pause(3, 16000) }, "error pause-heavy" + pauser},
		"another priority":      {func(w *sampleTraffic) { w.pause(0, 1000) }, "warning pfc-extra" + pauser},
		"global pause":          {func(w *sampleTraffic) { w.GlobalPause(w.tick(), endpoint(2).MAC, 9) }, "warning pfc-extra" + pauser},
		"small packets": {func(w *sampleTraffic) {
			p := dataPacket(106, 1)
			p.Payload = 1024
			w.Packet(w.tick(), p)
		}, "error mtu-host [192.0.2.1 192.0.2.2]"},
		"bad ICRC": {func(w *sampleTraffic) {
			frame := dataPacket(106, 2).Bytes()
			frame[900]++
			w.data(106, 1)
			w.Frame(w.tick(), frame)
		}, "error link-errors" + sender},
		"RoCE v1": {func(w *sampleTraffic) {
			v2, src, dst := dataPacket(0, 1).Bytes(), endpoint(1).Addr.As16(), endpoint(2).Addr.As16()
			w.Frame(w.tick(), slices.Concat(v2[:12], []byte{0x89, 0x15, 0x60, 0, 0, 0, 0x10, 0x10, 0x1b, 1}, src[:], dst[:], v2[42:]))
		}, "error gid-cm-v1" + sender},
	} {
		if got := judgeCapture(t, recorded(t, test.write), "pcap", "-d", design, "--speed", "400G").findings(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDiagnoseNamesTheHostsOfACapture(t *testing.T) {
	hosts := savedAs(t, "hosts.txt", `root@gpu02:~# ip addr show eth0
2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 9000 qdisc mq state UP group default qlen 1000
    link/ether 02:00:00:00:00:02 brd ff:ff:ff:ff:ff:ff
    inet 192.0.2.2/24 scope global eth0
root@gpu02:~# ibdev2netdev
mlx5_0 port 1 ==> eth0 (Up)
`)
	for rule, write := range map[string]func(*sampleTraffic){
		"traffic-no-cnp": func(w *sampleTraffic) { w.data(107, 1, 2, 3, 4, 5); w.answer(pcap.Acknowledge, 106, pcap.ACK) },
		"pause-storm":    func(w *sampleTraffic) { w.pause(3, 65535) },
	} {
		c := judgeCapture(t, recorded(t, write), "diagnose", hosts)
		if len(c.Causes) != 1 || c.Causes[0].Rule != rule || fmt.Sprint(c.Causes[0].Where) != "[gpu02:mlx5_0/1]" {
			t.Errorf("%s: got %+v", rule, c.Causes)
		}
	}
}

func TestPcapOfDamagedAndForeignFiles(t *testing.T) {
	whole := recorded(t, func(w *sampleTraffic) { w.data(106, 1, 2, 3); w.pause(3, 100) })
	for _, test := range []struct {
		file        []byte
		exit        int
		out, stderr string
	}{
		{whole, 0, "02:00:00:00:00:02  3         400", ""},
		{whole[:9000], 0, "2 frames", "truncated after frame 2"},
		{whole[:30], 2, "", "truncated"},
		{[]byte("12:00:01 IP 192.0.2.1.49152 > 192.0.2.2.4791: UDP\n"), 2, "", "not a pcap or pcapng file"},
		{[]byte("mlx5_0 port 1 ==> eth0 (Up)\n"), 2, "", "not a pcap or pcapng file"},
		{recorded(t, func(w *sampleTraffic) { w.Frame(w.tick(), make([]byte, 60)) }), 2, "", "no RoCE or pause frame"},
	} {
		if exit, out, notes := piped(t, test.file, "pcap", "-"); exit != test.exit || !strings.Contains(out, test.out) || !strings.Contains(notes, test.stderr) {
			t.Errorf("exit %d: %s%s\nwant %d, %q, %q", exit, out, notes, test.exit, test.out, test.stderr)
		}
	}
}
