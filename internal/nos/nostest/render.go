package nostest

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/roce"
)

// Intents generates intents that a system with thresholds in bytes can express, on some of the given ports.
func Intents(ports ...string) *rapid.Generator[nos.Intent] {
	return rapid.Custom(func(t *rapid.T) nos.Intent {
		dscp := rapid.SliceOfNDistinct(rapid.IntRange(0, roce.DSCPs-1), 2, 2, rapid.ID).Draw(t, "dscp")
		priority := rapid.SliceOfNDistinct(rapid.IntRange(0, roce.Priorities-1), 2, 2, rapid.ID).Draw(t, "priority")
		low := roce.Bytes(rapid.IntRange(1000, 2_000_000).Draw(t, "min"))
		return nos.Intent{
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
		}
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
		Equal(t, s.Kinds(), "", s.Hostname.Value, in.Switch, len(s.Ports()), len(in.Ports))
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
