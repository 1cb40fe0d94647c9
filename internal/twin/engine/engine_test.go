package engine_test

import (
	"strings"
	"testing"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/scenario"
)

const (
	pair   = "{from: h2, to: h1, bytes: 4096000}"
	incast = pair + ", {from: h3, to: h1, bytes: 4096000}"
)

var (
	h1, h2 = engine.End{Node: "h1", Port: "mlx5_0/1"}, engine.End{Node: "h2", Port: "mlx5_0/1"}
	toH1   = engine.End{Node: "sw1", Port: "swp1"}
	fromH2 = engine.End{Node: "sw1", Port: "swp2"}
)

// star is three hosts at 100G with the given flows and settings.
func star(t *testing.T, flows string, sets ...string) twin.Experiment {
	t.Helper()
	s, err := scenario.Read("star", strings.NewReader("version: 1\ntopology: {kind: star, hosts: 3, speed: 100G}\njobs: [{flows: ["+flows+"]}]"), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s.Experiments[0]
}

func run(t *testing.T, e twin.Experiment) *twin.Result {
	t.Helper()
	r, err := twin.Run(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnePacketTakesItsWireTime(t *testing.T) {
	r := run(t, star(t, "{from: h2, to: h1, bytes: 4096}"))
	const picosPerByte = 80
	if want := 2*(4178+86)*picosPerByte + 4*engine.Microsecond; r.Elapsed != want {
		t.Errorf("took %d ps, want %d", r.Elapsed, want)
	}
	if got, want := r.Port(toH1).Priorities[3], (engine.PriorityCounters{TxBytes: 4158, TxPackets: 1, RxBytes: 66, RxPackets: 1}); got != want {
		t.Errorf("counted %+v, want %+v", got, want)
	}
}

func TestDropsAreCountedWhereTheyHappen(t *testing.T) {
	tight := []string{"nic.cc=none", "switch.buffer=1MB"}
	for name, c := range map[string]struct {
		sets      []string
		port      engine.End
		priority  int
		reason    engine.DropReason
		completes bool
	}{
		"unmarked sender":    {append(tight, "overrides=[{nodes: h2, nic: {dscp: 0, ect: false}}]"), toH1, 0, engine.DropTail, true},
		"untrusting switch":  {append(tight, "switch.trust=pcp"), toH1, 0, engine.DropTail, true},
		"sender without PFC": {append(tight, "overrides=[{nodes: h2, nic: {pfc: none}}]"), fromH2, 3, engine.DropHeadroom, true},
		"short headroom":     {append(tight, "switch.headroom=5000"), fromH2, 3, engine.DropHeadroom, true},
		"bit errors":         {[]string{"links=[{from: h2, bit_error_rate: 0.0000002}]"}, fromH2, 3, engine.DropCRC, true},
		"slow lossy host":    {[]string{"profile=lossy", "nic.drain_rate=30G"}, h1, 3, engine.DropReceiver, true},
		"small egress MTU":   {[]string{"overrides=[{nodes: sw1, ports: swp1, switch: {mtu: 1500}}]"}, toH1, 3, engine.DropMTU, false},
		"receiver unplugged": {[]string{"links=[{from: h1, down: true}]"}, fromH2, 3, engine.DropNoRoute, false},
	} {
		r := run(t, star(t, incast, c.sets...))
		if drops := r.Port(c.port).Priorities[c.priority].Drops; drops[c.reason] == 0 || r.OK() != c.completes || r.Stats.Retransmits == 0 {
			t.Errorf("%s: %s dropped %v; completed: %v; %+v", name, c.port, drops, r.OK(), r.Stats)
		}
	}
}

func TestRetriesRunOut(t *testing.T) {
	r := run(t, star(t, pair, "switch.mtu=1500", "nic={timeout: 10ms, early_timeout: 0, retries: 3}"))
	if nic := r.Port(h2).NIC; nic.Timeouts != 4 || nic.RetriesExceeded != 1 || r.Elapsed/engine.Millisecond != 40 || len(r.Jobs[0].Failures) != 1 {
		t.Errorf("after %v: %+v", r.Elapsed, nic)
	}
}

func TestConnectionUsesTheSmallerMTU(t *testing.T) {
	r := run(t, star(t, pair, "overrides=[{nodes: h1, nic: {mtu: 1024}}]"))
	if got := r.Port(h2).Priorities[3].TxPackets; got != 4000 {
		t.Errorf("sent %d packets, want 4000", got)
	}
}

func TestSelectiveRepeatResendsOnlyWhatWasLost(t *testing.T) {
	const errors = "links=[{from: h2, bit_error_rate: 0.0000003}]"
	goBack, selective := run(t, star(t, pair, errors)), run(t, star(t, pair, errors, "nic.selective_repeat=true"))
	if s := selective.Stats; s.Drops == 0 || s.Retransmits != s.DroppedBytes/4096 || goBack.Stats.Retransmits < 5*goBack.Stats.Drops {
		t.Errorf("selective repeat: %+v\ngo-back-N: %+v", s, goBack.Stats)
	}
	if gaps, naks := goBack.Port(h1).NIC.SequenceGaps, goBack.Port(h2).NIC.NAKsReceived; gaps == 0 || naks != gaps {
		t.Errorf("%d gaps and %d NAKs", gaps, naks)
	}
}

func TestEachLinkOfTheCongestionLoop(t *testing.T) {
	for set, want := range map[string][4]bool{
		"seed=1":                     {true, true, true, false},
		"nic.react=none":             {true, true, false, true},
		"nic.notify=none":            {true, false, false, false},
		"nic.ect=false":              {},
		"switch.ecn.priorities=none": {},
	} {
		r := run(t, star(t, incast, set))
		receiver, sender := r.Port(h1), r.Port(h2).NIC
		got := [4]bool{receiver.NIC.MarkedPackets > 0, receiver.NIC.CNPsSent > 0, sender.CNPsHandled > 0, sender.CNPsIgnored > 0}
		if got != want || receiver.Priorities[6].TxPackets != receiver.NIC.CNPsSent {
			t.Errorf("%s: marked, notified, handled, ignored = %v, want %v", set, got, want)
		}
	}
}

func TestScheduling(t *testing.T) {
	for set, wantShare := range map[string]float64{"seed=1": 0.5, "switch.weights={3: 75, 4: 25}": 0.75, "switch.strict=3": 1} {
		e := star(t, incast, set, "nic.cc=none", "switch.pfc=3,4", "nic.pfc=3,4", "overrides=[{nodes: h3, nic: {dscp: 34}}]")
		if share := run(t, e).Jobs[0].Flows[0].GoodputGbps / 98; share < wantShare-0.03 || share > wantShare+0.03 {
			t.Errorf("%s: priority 3 had %.3f of the link, want %.2f", set, share, wantShare)
		}
	}
}

func TestARunThatCannotEndIsReported(t *testing.T) {
	if r := run(t, star(t, pair, "switch.mtu=1500", "nic.timeout=0")); r.Outcome != engine.Stalled {
		t.Errorf("lost packets without a timeout: %s", r.Outcome)
	}
	r := run(t, star(t, pair, "switch.buffer=1MB", "limit=20ms", "overrides=[{nodes: h1, nic: {stall: {for: 1s}}}]"))
	want := []engine.Wait{{Port: h2, On: fromH2, Priority: 3}, {Port: toH1, On: h1, Priority: 3}}
	if r.Outcome != engine.TimedOut || len(r.Waits) != 2 || [2]engine.Wait(r.Waits) != [2]engine.Wait(want) {
		t.Errorf("a stalled receiver: %s, waiting %v", r.Outcome, r.Waits)
	}
}

func TestTapAgreesWithCounters(t *testing.T) {
	e := star(t, incast, "switch.buffer=1MB", "switch.ecn={min: 10KB, max: 900KB}")
	untapped := run(t, e)
	kinds, firsts := map[engine.FrameKind]int64{}, 0
	var last engine.Time
	var payload roce.Bytes
	e.Tap = &engine.Tap{Port: h2, Frame: func(f engine.Frame) {
		if f.At < last || f.Kind == engine.Data && (f.Src != h2 || f.Dst != h1 || f.DSCP != 26 || !f.ECT) {
			t.Fatalf("after %v: %+v", last, f)
		}
		if f.Kind != engine.Pause || f.Stopped != 0 {
			kinds[f.Kind]++
		}
		if last, payload = f.At, payload+f.Payload; f.First {
			firsts++
		}
	}}
	r := run(t, e)
	p := r.Port(h2)
	got := [4]int64{kinds[engine.Data], kinds[engine.Ack], kinds[engine.CNP], kinds[engine.Pause]}
	want := [4]int64{1000, p.Priorities[3].RxPackets, p.NIC.CNPsHandled, p.Priorities[3].RxPauses}
	if got != want || got[2] == 0 || got[3] == 0 || payload != 4096000 || firsts != 1 || r.Stats != untapped.Stats {
		t.Errorf("tapped data, ACKs, CNPs and pauses: %v, want %v; %d bytes", got, want, payload)
	}
}

func TestSeriesAddUpToCounters(t *testing.T) {
	e := star(t, incast, "nic.cc=none", "switch.buffer=1MB")
	e.Samples = 32
	r := run(t, e)
	out, sender := r.Port(toH1), r.Port(h2)
	var bits, stopped float64
	var deepest int32
	for i := range out.Series.Gbps {
		span := min(r.SampleInterval, r.Elapsed-engine.Time(i)*r.SampleInterval).Seconds()
		bits, stopped = bits+out.Series.Gbps[i]*1e9*span, stopped+sender.Series.Paused[i]*span
		deepest = max(deepest, out.Series.QueueBytes[i])
	}
	near := func(a, b float64) bool { return a > 0.999*b && a < 1.001*b }
	if n := len(out.Series.Gbps); n < 16 || n > 32 || roce.Bytes(deepest) != out.PeakQueue ||
		!near(bits/8, float64(out.Priorities[3].TxBytes)) || !near(stopped, sender.Priorities[3].RxPauseTime.Seconds()) {
		t.Errorf("%d points give %.0f bytes, %v s paused and a peak of %d; the counters are %+v", n, bits/8, stopped, deepest, out)
	}
}

func TestSeriesHoldEveryMarkAndDrop(t *testing.T) {
	e := star(t, incast, "profile=lossy", "nic.cc=none", "switch.buffer=4MB")
	e.Samples = 8
	out := run(t, e).Port(toH1)
	var marks, drops int64
	for i := range out.Series.Marks {
		marks, drops = marks+int64(out.Series.Marks[i]), drops+int64(out.Series.Drops[i])
	}
	if sum := out.Priorities.Sum(); marks == 0 || drops == 0 || marks != sum.Marks || drops != sum.Drops.Total() {
		t.Errorf("the series hold %d marks and %d drops; the counters are %+v", marks, drops, sum)
	}
}

func TestBadNetworks(t *testing.T) {
	for want, damage := range map[string]func(*engine.Network){
		"there is no port h1:x":    func(n *engine.Network) { n.Links[0].A.Port = "x" },
		"has two links":            func(n *engine.Network) { n.Links[1].B = n.Links[0].B },
		"two ports are named":      func(n *engine.Network) { n.Port(fromH2).Name = "swp1" },
		"the speed must be":        func(n *engine.Network) { n.Links[0].Speed = 0 },
		"sw1:swp1: priorities and": func(n *engine.Network) { n.Port(toH1).Queue[3] = 8 },
		"leave nothing":            func(n *engine.Network) { n.Node("sw1").Buffer = 50_000 },
	} {
		network := star(t, pair).Network
		damaged := network.Clone()
		damage(damaged)
		if _, err := engine.New(damaged, engine.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := engine.New(network, engine.Options{}); err != nil {
			t.Errorf("damage to a clone reached the original: %v", err)
		}
	}
}

func TestShrinkingWindowStillGetsItsAck(t *testing.T) {
	r := run(t, star(t, pair, "topology={hosts: 6, speed: 25G, delay: 0}", "jobs=[{kind: alltoall, bytes: 600001}]",
		"nic={cc: swift, drain_rate: 20G}", "switch={buffer: 5MiB, mtu: 4200, pause_alpha: 0.001}"))
	if !r.OK() || r.Stats.Timeouts > 0 {
		t.Errorf("%s after %d timeouts", r.Outcome, r.Stats.Timeouts)
	}
}
