package mirror_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/pcap"
	"rocectl/internal/testkit/testenv"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/mirror"
	"rocectl/internal/twin/workload"
)

// Each fault must change the network. The twin of its snapshot must then be that network again, unless
// the fault is one that only counters show.
func TestEveryFaultActsAndReadsBack(t *testing.T) {
	tiny := short
	tiny.Bytes, tiny.Congestion = 64*roce.KiB, mirror.Idle
	onlyInCounters := map[string]bool{"link-errors": true, "link-flap": true, "pause-storm": true}
	losesLLDP := map[string]bool{"link-down": true, "cable-missing": true, "oversubscribed": true, "device-missing": true}
	for _, f := range mirror.Faults {
		profile := design.Lossless
		if f.Rule == "spx-cc-off" {
			profile = design.SpectrumX
		}
		m := smallModel(profile, f.Rule)
		network := experiment(m, tiny).Network
		if reflect.DeepEqual(network, experiment(smallModel(profile), tiny).Network) {
			t.Errorf("%s changes nothing", f.Rule)
		}
		if onlyInCounters[f.Rule] {
			continue
		}
		var plan *design.Design
		if losesLLDP[f.Rule] {
			plan = smallDesign(profile)
		}
		s, _ := collect(t, m, tiny)
		again := experiment(must(mirror.Build(baseline.New(s, plan))), tiny).Network
		if !reflect.DeepEqual(network, again) {
			t.Errorf("%s: the snapshot's twin differs: %s", f.Rule, cmp.Diff(network, again))
		}
	}
}

func TestRepairsUndoFaults(t *testing.T) {
	healthy := experiment(smallModel(design.SpectrumX), short).Network
	for _, rule := range strings.Fields("link-down link-speed link-errors link-flap device-missing pcie-degraded gpu-throttled spx-cc-off cable-miswired cable-missing rail-crossed oversubscribed pause-storm") {
		m := smallModel(design.SpectrumX)
		if err := m.Repair(rule, must(m.Inject(rule))[0]); err != nil || !reflect.DeepEqual(healthy, experiment(m, short).Network) {
			t.Errorf("%s is not undone: %v", rule, err)
		}
	}
}

func TestFaultsShowInNativeCounters(t *testing.T) {
	for _, c := range []struct{ fault, device, port, counter string }{
		{"link-errors=1e-6@h1", "h1", "mlx5_0", "rx_crc_errors_phy"},
		{"link-errors=1e-6@h1", "leaf1", "swp1", "nvue.eth.errors.fcs-errors.receive"},
		{"link-errors=1e-6@h1", "h1", "mlx5_0", "packet_seq_err"},
		{"link-flap@h1", "h1", "mlx5_0", "link_down_events_phy"},
		{"mtu-path@leaf1:swp1", "leaf1", "swp1", "nvue.eth.errors.oversize-errors.receive"},
		{"mtu-path@leaf1:swp1", "h1", "mlx5_0", "roce_adp_retrans"},
		{"pause-storm@h1", "h1", "mlx5_0", "tx_prio3_pause_duration"},
		{"pause-storm@h1", "leaf1", "swp1", "nvue.status.3.deadlock-count"},
		{"qos-tos@h1", "h1", "mlx5_0", "tx_prio0_bytes"},
	} {
		w := short
		w.Congestion = mirror.Idle
		for _, faults := range [][]string{nil, {c.fault}} {
			s, _ := collect(t, smallModel(design.Lossless, faults...), w)
			port := s.Port(fabric.Place{Device: c.device, Port: c.port})
			var value uint64
			for _, sample := range append(port.RDMA.Samples, port.Wire.Samples...) {
				n, _ := sample.Counters.Get(c.counter)
				value += n
			}
			if (value > 0) != (faults != nil) {
				t.Errorf("with faults %v, %s of %s is %d", faults, c.counter, port, value)
			}
		}
	}
}

func TestCountersAgreeAcrossACable(t *testing.T) {
	s, result := collect(t, smallModel(design.Lossless), short)
	nic, port := counter.Read(s.Port(fabric.Place{Device: "h3", Port: "mlx5_0"})), counter.Read(s.Port(fabric.Place{Device: "leaf3", Port: "swp1"}))
	sent, rdma := nic.Rise(counter.TxBytes), nic.Rise(counter.RDMATxBytes)
	if arrived := port.Rise(counter.RxBytes).N; sent.N < 1e6 || arrived > sent.N || arrived < 0.99*sent.N {
		t.Errorf("the NIC sent %.0f bytes and its switch got %.0f", sent.N, arrived)
	}
	if other := nic.RiseAt(counter.TxBytes, 0).N; other == 0 || rdma.N != sent.N-other {
		t.Errorf("of %.0f bytes, %.0f were RDMA and %.0f best-effort", sent.N, rdma.N, other)
	}
	if got := engine.Time(sent.Over) * engine.Nanosecond; result.Elapsed-got >= engine.Nanosecond {
		t.Errorf("the samples are %v apart, and the run took %v", got, result.Elapsed)
	}
}

func TestTheTwinOfASnapshotHasItsDirtyCable(t *testing.T) {
	s, _ := collect(t, smallModel(design.Lossless, "link-errors=1e-6@h1"), short)
	if got := must(mirror.Build(baseline.New(s, nil))).Network().Links[0].BitErrorRate; got < 0.5e-6 || got > 2e-6 {
		t.Errorf("inferred a bit error rate of %g", got)
	}
}

// SONiC counts neither CRC errors nor received bytes.
func TestASONiCPortAloneShowsItsDirtyCable(t *testing.T) {
	text := strings.Replace(fmt.Sprintf(small, design.Lossless), "os: cumulus", "os: sonic", 1)
	m := must(mirror.FromDesignAlone(must(design.Parse("fabric.yaml", strings.NewReader(text), nil))))
	must(m.Inject("link-errors=1e-6@h1"))
	s, _ := collect(t, m, short)
	switches := slices.DeleteFunc(slices.Clone(s.Devices), func(d *fabric.Device) bool { return d.Kind != fabric.Switch })
	var rates []float64
	for _, link := range must(mirror.Build(baseline.New(fabric.Resolve(&fabric.Evidence{Devices: switches}), nil))).Network().Links {
		if link.BitErrorRate > 0 {
			rates = append(rates, link.BitErrorRate)
		}
	}
	if len(rates) != 1 || rates[0] < 0.3e-6 || rates[0] > 2e-6 {
		t.Errorf("inferred the bit error rates %g", rates)
	}
}

// The link is that of an incast's victim, whose slow host pauses it and whose senders lose packets on the way.
func TestTheCaptureAgreesWithTheRun(t *testing.T) {
	m := smallModel(design.Lossless, "pcie-degraded@h1", "link-errors=1e-6@h2")
	w := mirror.Workload{Kind: workload.Incast, Hosts: short.Hosts, Bytes: 2 * roce.MiB, Steps: 1, Congestion: mirror.Idle}
	var file bytes.Buffer
	result := must(m.Record(t.Context(), experiment(m, w), "h1:mlx5_0", &file))
	nic, far := result.Port(end("h1", "mlx5_0/1")), result.Port(end("leaf1", "swp1"))
	want := map[string]int64{
		"infiniband":                       nic.Priorities.Sum().TxPackets + far.Priorities.Sum().TxPackets,
		"ip.dsfield.ecn == 3":              nic.NIC.MarkedPackets,
		"infiniband.bth.opcode == 129":     nic.NIC.CNPsSent,
		"infiniband.aeth.syndrome == 0x60": nic.NIC.SequenceGaps,
		"macc.cbfc.pause_time.c3 == 65535": nic.Priorities[3].TxPauses,
	}
	for filter, n := range want {
		if n == 0 {
			t.Errorf("the run had no %s", filter)
		}
	}
	c := must(pcap.Read("twin.pcap", bytes.NewReader(file.Bytes()))).Captures[0]
	got := map[string]int64{
		"infiniband": c.RoCE, "ip.dsfield.ecn == 3": c.CE, "infiniband.bth.opcode == 129": c.CNPs,
		"infiniband.aeth.syndrome == 0x60": c.NAKs, "macc.cbfc.pause_time.c3 == 65535": (c.PFCFrames + 1) / 2, // each has its resume
	}
	if diff := cmp.Diff(want, got); diff != "" || c.BadICRC != 0 || c.Retransmitted == 0 {
		t.Errorf("%d bad ICRCs, %d retransmitted, and the counts differ by %s", c.BadICRC, c.Retransmitted, diff)
	}

	tshark, path := testenv.Program(t, "tshark"), filepath.Join(t.TempDir(), "twin.pcap")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	fields := []string{"infiniband.bth.opcode", "ip.dsfield.ecn", "infiniband.aeth.syndrome", "macc.cbfc.pause_time.c3", "_ws.malformed"}
	out := must(exec.Command(tshark, append(strings.Fields("-T fields -e "+strings.Join(fields, " -e ")), "-r", path)...).Output())
	decoded := map[string]int64{}
	for line := range strings.Lines(string(out)) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for filter, matches := range map[string]bool{
			"infiniband": f[0] != "", "infiniband.bth.opcode == 129": f[0] == "129", "ip.dsfield.ecn == 3": f[1] == "3",
			"infiniband.aeth.syndrome == 0x60": f[2] == "96", "macc.cbfc.pause_time.c3 == 65535": f[3] == "65535", "malformed": f[4] != "",
		} {
			if matches {
				decoded[filter]++
			}
		}
	}
	if diff := cmp.Diff(want, decoded); diff != "" {
		t.Errorf("tshark differs: %s", diff)
	}
}

func TestTheManualListsEveryFault(t *testing.T) {
	manual := strings.ToLower(strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "what-if.md")))), "`", ""))
	for _, f := range mirror.Faults {
		if row := "| " + f.Rule + " | " + f.Does + " | " + f.Value + " |"; !strings.Contains(manual, strings.ToLower(row)) {
			t.Errorf("docs/what-if.md lacks %s", row)
		}
	}
}
