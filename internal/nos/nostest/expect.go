package nostest

import (
	"slices"
	"strings"

	"rocectl/internal/fabric"
	"rocectl/internal/path"
	"rocectl/internal/roce"
)

// Expect fails unless Describe gives each word of want.
func (s Switch) Expect(port string, dscp roce.DSCP, want string) {
	s.tb.Helper()
	got := s.Describe(port, dscp)
	for word := range strings.FieldsSeq(want) {
		if !slices.Contains(got, word) {
			s.tb.Fatalf("%s, DSCP %d: want %s in %s", port, dscp, word, got)
		}
	}
}

// Describe gives words such as "queue=3", with "?" for a fact that is unknown.
func (s Switch) Describe(port string, dscp roce.DSCP) []string {
	s.tb.Helper()
	p := s.At(port)
	qos := &p.Wire.QoS
	priority := path.Classify(p, path.Packet{DSCP: dscp})
	var egress path.Treatment
	if priority.Has() {
		egress = path.Egress(p, priority.Value)
	}
	strict := fabric.Fact[bool]{Value: egress.Schedule.Value.Strict, Origin: egress.Schedule.Origin}
	return []string{
		word("trust", qos.Trust), word("priority", priority), word("queue", egress.Queue), word("lossless", egress.Lossless),
		word("ecn", egress.ECN), word("strict", strict), word("pfc", qos.PFC), word("pfc-on", qos.PFCEnabled),
		word("watchdog", qos.Watchdog), word("watchdog-ms", qos.WatchdogMillis), word("pause", qos.GlobalPause),
		word("adaptive", qos.AdaptiveRouting), word("flowlets", qos.Flowlets), word("mtu", p.MTU()), word("speed", p.Speed()),
		word("enabled", p.Wire.Enabled), word("routed", p.Wire.Routed), word("master", p.Wire.Master),
		word("addresses", p.Wire.Addresses), word("cable", p.Wire.CableMetres), word("neighbor", p.Neighbor()),
	}
}

func word[T any](name string, f fabric.Fact[T]) string {
	return name + "=" + strings.ReplaceAll(Show(f), " ", "_")
}
