// Package stanzatest holds the checks that the tests of the EOS and NX-OS readers share.
package stanzatest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/counter"
	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/path"
	"rocectl/internal/roce"
	"rocectl/internal/source"
)

// Switch is what a system read of one text.
type Switch struct {
	*fabric.Device
	Problems []*fabric.Problem
}

// Fataler is a test, or one case of a property.
type Fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Read reads the texts as blocks of one device.
func Read(t Fataler, system nos.System, texts ...string) Switch {
	t.Helper()
	first := source.FromText("switch.txt", "")
	for _, text := range texts {
		b := source.FromText("switch.txt", text)
		b.Device, b.Evidence = first.Device, first.Evidence
		if !system.Read(b) {
			t.Fatalf("%s declined:\n%s", system.Name, text)
		}
	}
	s := fabric.Resolve(first.Evidence)
	return Switch{s.Devices[0], s.Problems}
}

// File returns a file's text.
func File(t Fataler, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

// Text gives a fact's value, "?" if it is unknown, or "-" if it is unset.
func Text[T any](f fabric.Fact[T]) string {
	switch {
	case f.Unknown():
		return "?"
	case !f.Has():
		return "-"
	}
	return fmt.Sprint(f.Value)
}

// Facts gives a port's facts by name, with what it does to an untagged packet of the given DSCP.
// "cos3" is the priority of a packet tagged with CoS 3, "ecn3" and "weight3" are by queue, and counters go by their own names.
func (s Switch) Facts(name string, dscp roce.DSCP) map[string]string {
	port := s.Port(name)
	if port == nil {
		return nil
	}
	i, qos, priority := port.Wire, port.Wire.QoS, path.Classify(port, path.Packet{DSCP: dscp})
	var egress path.Treatment
	if priority.Has() {
		egress = path.Egress(port, priority.Value)
	}
	n := i.Neighbor.Value
	facts := map[string]string{
		"os": Text(s.OS), "host": Text(s.Hostname), "release": Text(s.Release), "model": Text(s.Model),
		"trust": Text(qos.Trust), "priority": Text(priority), "queue": Text(egress.Queue), "lossless": Text(egress.Lossless), "ecn": Text(egress.ECN),
		"strict": Text(fabric.Fact[bool]{Value: egress.Schedule.Value.Strict, Status: egress.Schedule.Status, Origin: egress.Schedule.Origin}),
		"pfc":    Text(qos.PFC), "pfc-on": Text(qos.PFCEnabled), "pause": Text(qos.GlobalPause), "headroom": Text(qos.Headroom), "pause-at": Text(qos.PauseAt),
		"watchdog": Text(qos.Watchdog), "watchdog-ms": Text(qos.WatchdogMillis), "action": Text(qos.WatchdogAction),
		"adaptive": Text(qos.AdaptiveRouting), "flowlets": Text(qos.Flowlets),
		"mtu": Text(i.MTU), "speed": Text(i.Speed), "enabled": Text(i.Enabled), "routed": Text(i.Routed), "master": Text(i.Master),
		"addresses": Text(i.Addresses), "neighbor": Text(i.Neighbor), "chassis": n.ChassisMAC, "port-mac": n.PortMAC,
		"station": fmt.Sprint(n.Station), "neighbor-ip": fmt.Sprint(n.Addresses),
	}
	for p := range roce.Priority(roce.Priorities) {
		q := roce.Queue(p)
		facts[fmt.Sprint("cos", p)] = Text(path.Classify(port, path.Packet{PCP: p, Tagged: true}))
		facts[fmt.Sprint("ecn", p)], facts[fmt.Sprint("stormed", p)] = Text(qos.ECN[q]), Text(qos.Stormed[q])
		facts[fmt.Sprint("weight", p)], facts[fmt.Sprint("queue", p)] = fmt.Sprint(qos.Schedule[q].Value.Weight), Text(qos.Queues[p])
	}
	for _, sample := range i.Samples {
		for _, c := range sample.Counters {
			if _, _, defined := counter.Lookup(c.Name.Value()); defined {
				facts[c.Name.Value()] = fmt.Sprint(c.Value)
			}
		}
	}
	return facts
}

// Want checks expectations of the form "Ethernet1 26 priority=3 ecn=-": a port, a DSCP, and names from Facts.
func (s Switch) Want(t Fataler, expectations ...string) {
	t.Helper()
	var wrong []string
	for _, expectation := range expectations {
		fields := strings.Fields(expectation)
		dscp, err := roce.ParseDSCP(fields[1])
		facts := s.Facts(fields[0], dscp)
		if err != nil || facts == nil {
			t.Fatalf("no such port or DSCP in %q", expectation)
		}
		for _, field := range fields[2:] {
			if name, want, _ := strings.Cut(field, "="); facts[name] != want {
				wrong = append(wrong, fmt.Sprintf("%s, DSCP %d: %s is %q, want %q", fields[0], dscp, name, facts[name], want))
			}
		}
	}
	if len(wrong) > 0 {
		t.Fatalf("%s", strings.Join(wrong, "\n"))
	}
}

// JSON returns everything that a snapshot would keep.
func (s Switch) JSON(t Fataler) string {
	t.Helper()
	data, err := json.Marshal([]any{s.Device, s.Problems})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

// Declines checks that the system declines a text and leaves the device alone.
func Declines(t Fataler, system nos.System, text string) {
	t.Helper()
	if b := source.FromText("other.txt", text); system.Read(b) || touched(b) {
		t.Fatalf("%s read or was changed by:\n%.300s", system.Name, text)
	}
}

func touched(b *source.Block) bool {
	return b.Device.Kind != fabric.Host || len(b.Device.Interfaces) > 0 || b.Device.OS.Has()
}

// Fuzz checks that any text is read or declined cleanly.
func Fuzz(f *testing.F, system nos.System, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := source.FromText("fuzz.txt", text)
		if !system.Read(b) && touched(b) {
			t.Fatal("a declined text changed the device")
		}
		Switch{Device: fabric.Resolve(b.Evidence).Devices[0]}.JSON(t)
	})
}

// Cuts checks that a text cut at any byte gives each counter and named fact no value that a cut at the end of a line does not.
func Cuts(t *testing.T, system nos.System, text, port string, names ...string) {
	t.Helper()
	factsAt := func(end int) map[string]string {
		b := source.FromText("cut.txt", text[:end])
		system.Read(b)
		return Switch{Device: fabric.Resolve(b.Evidence).Devices[0]}.Facts(port, 26)
	}
	start, before := 0, map[string]string{}
	for line := range strings.Lines(text) {
		after := factsAt(start + len(line))
		for end := start + 1; end < start+len(line); end++ {
			facts := factsAt(end)
			for _, name := range names {
				if got := facts[name]; got != "" && got != "?" && got != before[name] && got != after[name] {
					t.Fatalf("cut after %q, %s is %s", text[start:end], name, got)
				}
			}
		}
		start, before = start+len(line), after
	}
}

var intents = rapid.Custom(func(t *rapid.T) nos.Intent {
	class := func(label string) nos.Class {
		return nos.Class{DSCP: roce.DSCP(rapid.IntRange(0, 63).Draw(t, label)), Priority: roce.Priority(rapid.IntRange(0, 7).Draw(t, label))}
	}
	in := nos.Intent{
		Switch: "leaf-1", RoCE: class("roce"), CNP: class("cnp"), Lossless: rapid.Bool().Draw(t, "lossless"),
		Ports:    rapid.SliceOfN(rapid.StringMatching(`(Ethernet|Eth)[1-4]/[1-9](/[1-4])?`), 1, 4).Draw(t, "ports"),
		MTU:      rapid.SampledFrom([]roce.MTU{9000, 4200, 1500, 9214, 9216}).Draw(t, "mtu"),
		Adaptive: rapid.IntRange(0, 5).Draw(t, "adaptive") == 3,
	}
	unit := rapid.SampledFrom([]fabric.Unit{"", "", "", "", fabric.InMicroseconds, fabric.InSegments, fabric.InPercent}).Draw(t, "unit")
	scale, low := rapid.SampledFrom([]int64{1, 1000, 1024}).Draw(t, "scale"), rapid.Int64Range(1, 3000).Draw(t, "min")
	in.ECN = fabric.ECN{
		Min: fabric.Threshold{Amount: low * scale, Unit: unit}, Max: fabric.Threshold{Amount: low * scale * 4, Unit: unit},
		Probability: rapid.IntRange(1, 100).Draw(t, "probability"),
	}
	return in
})

// RoundTrips checks that random intents read back as they were meant, unless the system refuses those that expressible rejects.
func RoundTrips(t *testing.T, system nos.System, expressible func(nos.Intent) bool) {
	for seed := range 600 {
		in := intents.Example(seed)
		text, err := system.Render(in)
		if want := in.RoCE.DSCP != in.CNP.DSCP && in.RoCE.Priority != in.CNP.Priority && expressible(in); want != (err == nil) {
			t.Fatalf("%+v: expressible is %t, and the error is %v", in, want, err)
		}
		if err == nil {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { readsBack(t, Read(t, system, text), in) })
		}
	}
}

func readsBack(t *testing.T, s Switch, in nos.Intent) {
	var lossless roce.PrioritySet
	if in.Lossless {
		lossless = roce.SetOf(in.RoCE.Priority)
	}
	if len(s.Problems) > 0 {
		t.Fatalf("%+v: %v", in, s.Problems)
	}
	for _, port := range in.Ports {
		s.Want(t,
			fmt.Sprintf("%s %d host=%s trust=dscp priority=%d pfc=%s watchdog=%t ecn=%s mtu=%d strict=false",
				port, in.RoCE.DSCP, in.Switch, in.RoCE.Priority, lossless, in.Lossless, in.ECN, in.MTU),
			fmt.Sprintf("%s %d priority=%d strict=true lossless=false ecn=-", port, in.CNP.DSCP, in.CNP.Priority))
		if s.Port(port).Wire.QoS.AdaptiveRouting.Value != in.Adaptive {
			t.Errorf("%s: adaptive routing is not %t", port, in.Adaptive)
		}
	}
}

// RefusesInjection checks that no name can carry config with it.
func RefusesInjection(t *testing.T, system nos.System) {
	good := nos.Intent{Switch: "leaf1", Ports: []string{"Ethernet1/1"}, RoCE: nos.Class{DSCP: 26, Priority: 3}, CNP: nos.Class{DSCP: 48, Priority: 6}}
	if _, err := system.Render(good); err != nil {
		t.Fatal(err)
	}
	for _, suffix := range []string{"\nreload", "\n", " ; reload", "\r", "?"} {
		host, port := good, good
		host.Switch, port.Ports = good.Switch+suffix, []string{good.Ports[0] + suffix}
		for _, in := range []nos.Intent{host, port} {
			if _, err := system.Render(in); err == nil {
				t.Errorf("%q with ports %q was rendered", in.Switch, in.Ports)
			}
		}
	}
}
