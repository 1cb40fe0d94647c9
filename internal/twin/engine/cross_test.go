package engine_test

import (
	"testing"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

func TestCrossTrafficTakesItsShareAndNoRoCECounter(t *testing.T) {
	e := star(t, pair, "nic.cc=swift") // whose window must not bind the cross traffic
	alone := run(t, e)
	h3 := engine.End{Node: "h3", Port: "mlx5_0/1"}
	e.Cross = []engine.CrossTraffic{{From: []engine.End{h3}, To: h1, Burst: 64 * roce.MiB, Period: 1, Until: 1}}
	r := run(t, e)
	if ratio := float64(r.Elapsed) / float64(alone.Elapsed); ratio < 1.5 {
		t.Errorf("the flow took %.2f times as long with half the port", ratio)
	}
	if s := r.Stats; s.Drops != 0 || s.CrossDrops != r.Port(toH1).Priorities[0].Drops.Total() || s.CrossDrops == 0 || s.Retransmits != 0 {
		t.Errorf("stats are %+v", s)
	}
	if got := *r.Port(h3).NIC; got != (engine.NICCounters{}) || r.Port(h1).NIC.Duplicates != 0 {
		t.Errorf("cross traffic reached RoCE counters: %+v", got)
	}
	if sent := r.Port(h3); sent.Cross.Bytes != sent.Priorities[0].TxBytes || r.Port(toH1).Cross.Packets != r.Port(toH1).Priorities[0].TxPackets {
		t.Errorf("counted %+v of %+v", sent.Cross, sent.Priorities[0])
	}
}

func TestAnOutageLosesFramesWithoutCRCErrors(t *testing.T) {
	e := star(t, pair)
	e.Network.Links[1].Outage = engine.Stall{At: 50 * engine.Microsecond, For: 50 * engine.Microsecond}
	r := run(t, e)
	if !r.OK() || r.Stats.DropsByReason[engine.DropOutage] < 100 || r.Port(fromH2).CRCErrors != 0 || r.Stats.Retransmits == 0 {
		t.Errorf("outcome %s with %+v", r.Outcome, r.Stats)
	}
}
