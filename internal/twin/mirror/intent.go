package mirror

import (
	"cmp"
	"fmt"

	"rocectl/internal/base/stat"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/qos"
	"rocectl/internal/model/roce"
)

// intent is what a node's ports are taken to do where the evidence is silent.
type intent struct {
	dscp, cnpDSCP                 given[roce.DSCP]
	priority, cnpPriority         given[roce.Priority]
	lossless, adaptive, spectrumX given[bool]
	ecn                           given[fabric.ECN]
	mtu                           given[roce.MTU]
	*design.Expect
}

// choose takes the design's value, else that of the peers, else the default.
func choose[T any](stated *T, peers T, agreed bool, fallback T) given[T] {
	switch {
	case stated != nil:
		return given[T]{*stated, FromDesign}
	case agreed:
		return given[T]{peers, FromPeers}
	}
	return byDefault(fallback)
}

// byHosts is choose with the value of most hosts. Hosts that were left at zero decide nothing.
func byHosts[T comparable](b *builder, stated *T, setting *baseline.Setting[T], fallback T) given[T] {
	var zero T
	most := setting.Overall(b.base).Value
	return choose(stated, most, most != zero, fallback)
}

func (b *builder) intent(n *node) intent {
	e := b.expect(n)
	in := intent{
		Expect:      e,
		dscp:        byHosts(b, e.RoCE.DSCP, baseline.Marking, design.DefaultDSCP),
		cnpDSCP:     byHosts(b, e.CNP.DSCP, baseline.CNPDSCP, design.DefaultCNPDSCP),
		cnpPriority: byHosts(b, e.CNP.Priority, baseline.CNPPriority, design.DefaultCNPPriority),
		mtu:         byHosts(b, nil, baseline.MTU, 9000),
		spectrumX:   byHosts(b, nil, baseline.CCDaemon, false),
		ecn:         choose(e.ECN, fabric.ECN{}, false, design.DefaultECN),
	}
	in.priority = byHosts(b, e.RoCE.Priority, baseline.Priority, roce.Priority(in.dscp.value>>3))
	if e.MTU != 0 {
		in.mtu = given[roce.MTU]{e.MTU, FromDesign}
	}
	if e.Profile != "" {
		in.spectrumX = given[bool]{e.Profile == design.SpectrumX, FromDesign}
	}
	in.adaptive = byHosts(b, e.Adaptive, baseline.AdaptiveRouting, in.spectrumX.value)
	pfc := baseline.PFC.Overall(b.base)
	in.lossless = choose(e.Lossless, pfc.Value != 0, pfc.Source != baseline.Nowhere, true)
	if b.typical != nil {
		in.follow(b.typical)
	}
	return in
}

// follow takes from a switch port what neither the design nor the hosts have decided.
func (in *intent) follow(p *fabric.Port) {
	tables := &p.Wire.QoS
	if tables.PFC.Has() && in.lossless.source == FromDefault {
		in.lossless = given[bool]{tables.PFC.Value != 0, FromPeers}
	}
	if tables.AdaptiveRouting.Value && in.adaptive.source == FromDefault {
		in.adaptive = given[bool]{true, FromPeers}
	}
	if in.dscp.source == FromDefault {
		if dscp, found := losslessDSCP(p, in.dscp.value); found {
			in.dscp = given[roce.DSCP]{dscp, FromPeers}
		}
	}
	priority := qos.Classify(p, qos.Packet{DSCP: in.dscp.value})
	if priority.Value != 0 && in.priority.source == FromDefault {
		in.priority = given[roce.Priority]{priority.Value, FromPeers}
	}
	if curve, marks := qos.Egress(p, priority.Value).ECN.Get(); marks && !in.ECNStated {
		in.ecn = given[fabric.ECN]{curve, FromPeers}
	}
}

// losslessDSCP returns a code point that a switch port keeps lossless: the preferred one, if it does.
func losslessDSCP(p *fabric.Port, preferred roce.DSCP) (roce.DSCP, bool) {
	for i := range roce.DSCP(roce.DSCPs) {
		dscp := (preferred + i) % roce.DSCPs
		if priority, listed := qos.Classify(p, qos.Packet{DSCP: dscp}).Get(); listed && qos.Egress(p, priority).Lossless.Value {
			return dscp, true
		}
	}
	return 0, false
}

func typicalSwitchPort(b *baseline.Baseline) *fabric.Port {
	var kinds stat.Tally[string]
	first := map[string]*fabric.Port{}
	for p := range b.Snapshot.Ports() {
		if tables := &p.Wire.QoS; p.Device.Kind == fabric.Switch && b.Role(p).Carries() && (tables.Trust.Has() || tables.PFC.Has()) {
			only, _ := tables.PFC.Value.Only()
			key := fmt.Sprint(tables.Trust.Value, tables.PFC.Value, tables.DSCP.Value.To, qos.Egress(p, only).ECN.Value)
			first[key] = cmp.Or(first[key], p)
			kinds.Add(key)
		}
	}
	return first[kinds.Winner]
}
