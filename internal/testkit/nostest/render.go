package nostest

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
)

// Intents generates intents that a system with thresholds in bytes can express, on some of the given ports.
// If the system has adaptive routing, some ask for it.
func Intents(adaptive bool, ports ...string) *rapid.Generator[nos.Intent] {
	return rapid.Custom(func(t *rapid.T) nos.Intent {
		dscp := rapid.SliceOfNDistinct(rapid.IntRange(0, roce.DSCPs-1), 2, 2, rapid.ID).Draw(t, "dscp")
		priority := rapid.SliceOfNDistinct(rapid.IntRange(0, roce.Priorities-1), 2, 2, rapid.ID).Draw(t, "priority")
		low := roce.Bytes(rapid.IntRange(1000, 2_000_000).Draw(t, "min"))
		in := nos.Intent{
			Switch:   "leaf-1",
			Ports:    rapid.SliceOfNDistinct(rapid.SampledFrom(ports), 1, len(ports), rapid.ID).Draw(t, "ports"),
			MTU:      roce.MTU(rapid.IntRange(1500, 9216).Draw(t, "mtu")),
			RoCE:     nos.Class{DSCP: roce.DSCP(dscp[0]), Priority: roce.Priority(priority[0])},
			CNP:      nos.Class{DSCP: roce.DSCP(dscp[1]), Priority: roce.Priority(priority[1])},
			Lossless: rapid.Bool().Draw(t, "lossless"),
			ECN: fabric.ECN{
				Min: fabric.ByteThreshold(low), Max: fabric.ByteThreshold(low * roce.Bytes(rapid.IntRange(1, 10).Draw(t, "spread"))),
				Probability: rapid.IntRange(1, 100).Draw(t, "probability"),
			},
			Adaptive: adaptive && rapid.Bool().Draw(t, "adaptive"),
		}
		if in.Adaptive {
			in.AdaptivePorts = in.Ports
		}
		return in
	})
}

// InUnits makes the ECN thresholds of each intent multiples of one of the units.
func InUnits(intents *rapid.Generator[nos.Intent], units ...fabric.Threshold) *rapid.Generator[nos.Intent] {
	return rapid.Custom(func(t *rapid.T) nos.Intent {
		in, unit := intents.Draw(t, "intent"), rapid.SampledFrom(units).Draw(t, "unit")
		for _, threshold := range []*fabric.Threshold{&in.ECN.Min, &in.ECN.Max} {
			*threshold = fabric.Threshold{Amount: threshold.Amount / 1000 * unit.Amount, Unit: unit.Unit}
		}
		return in
	})
}

// ReadsBack checks that what a system renders for intents is read by it as just what was intended.
func ReadsBack(t *testing.T, system nos.System, intents *rapid.Generator[nos.Intent]) {
	t.Helper()
	const seeds = 100
	for seed := range seeds {
		in := intents.Example(seed)
		text, err := system.Render(in)
		if err != nil {
			t.Fatalf("%+v: %v", in, err)
		}
		s := Read(t, system, "", text)
		Equal(t, s.Kinds(), "", s.Hostname.Value, in.Switch, s.OS.Value, system.Name, len(s.Ports()), len(in.Ports))
		for _, name := range in.Ports {
			q := &s.At(name).Wire.QoS
			data, cnp := q.Queues[in.RoCE.Priority].Value, q.Queues[in.CNP.Priority].Value
			var lossless roce.PrioritySet
			if in.Lossless {
				lossless = roce.SetOf(in.RoCE.Priority)
			}
			Equal(t,
				s.Treats(name, in.RoCE.DSCP), fmt.Sprintf("priority %d queue %d lossless %v ecn %s", in.RoCE.Priority, data, in.Lossless, in.ECN),
				s.Treats(name, in.CNP.DSCP), fmt.Sprintf("priority %d queue %d lossless false ecn unset strict", in.CNP.Priority, cnp),
				Show(q.PFC), lossless, Show(s.At(name).MTU()), in.MTU, Show(q.Watchdog), in.Lossless, q.AdaptiveRouting.Value, in.Adaptive)
			for p, queue := range q.Queues {
				Equal(t, queue.Value == cnp, p == in.CNP.Priority, queue.Value == data, p == in.RoCE.Priority)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d: %+v gave\n%s", seed, in, text)
		}
	}
}

// Plain returns the usual lossless intent, with no ECN curve, for some ports.
func Plain(ports ...string) nos.Intent {
	return nos.Intent{
		Switch: "leaf1", Ports: ports, MTU: 9000, Lossless: true,
		RoCE: nos.Class{DSCP: 26, Priority: 3}, CNP: nos.Class{DSCP: 48, Priority: 6},
	}
}

// Refuses checks that a system refuses what no system may write, and each of its own spoiled
// forms of a good intent, with an error that says the key.
func Refuses(t *testing.T, system nos.System, good nos.Intent, own map[string]func(*nos.Intent)) {
	t.Helper()
	if _, err := system.Render(good); err != nil {
		t.Fatal(err)
	}
	refuses := func(reason string, spoil func(*nos.Intent)) {
		t.Helper()
		in := good
		spoil(&in)
		if _, err := system.Render(in); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%+v: got %v, want an error that says %q", in, err, reason)
		}
	}
	for _, suffix := range []string{"\nreload", "\n", " ; reload", ";reboot", " shutdown", "\r", "?"} {
		refuses("not a switch's name", func(in *nos.Intent) { in.Switch += suffix })
		refuses("not a port", func(in *nos.Intent) { in.Ports = []string{in.Ports[0] + suffix} })
	}
	refuses("not a switch's name", func(in *nos.Intent) { in.Switch = strings.Repeat("a", 256) })
	refuses("no port", func(in *nos.Intent) { in.Ports = nil })
	refuses("MTU of 9217", func(in *nos.Intent) { in.MTU = 9217 })
	refuses("0 to 63", func(in *nos.Intent) { in.RoCE.DSCP = roce.DSCPs })
	refuses("of their own", func(in *nos.Intent) { in.CNP.Priority = in.RoCE.Priority })
	refuses("of their own", func(in *nos.Intent) { in.CNP.DSCP = in.RoCE.DSCP })
	for reason, spoil := range own {
		refuses(reason, spoil)
	}
}
