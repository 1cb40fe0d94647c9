package rules

import (
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/qos"
	"rocectl/internal/model/roce"
)

// wantedPFC returns the priorities that must be lossless at a port: RoCE's own if that is among those expected.
func (p *Pass) wantedPFC(port *fabric.Port) (roce.PrioritySet, baseline.Want[roce.PrioritySet]) {
	want := baseline.PFC.Fabricwide(p.Baseline, port)
	if priority, known := p.RoCEPriority(port); known && want.Value.Has(priority) {
		return roce.SetOf(priority), want
	}
	return want.Value, want
}

// farPFC returns the lossless priorities of the far end of a cable, from its own evidence or its DCBX announcement.
func (p *Pass) farPFC(port *fabric.Port) (fabric.Fact[roce.PrioritySet], *fabric.Port) {
	far, _ := p.Topo.Peer(port)
	if far.Port != nil && baseline.PFC.Read(p.Baseline, far.Port).Has() {
		return baseline.PFC.Read(p.Baseline, far.Port), far.Port
	}
	if heard := port.Neighbor(); heard.Value.PFC != nil {
		return fabric.Known(*heard.Value.PFC, heard.Origin), nil
	}
	return fabric.Fact[roce.PrioritySet]{}, nil
}

var pfcOff = &Rule{
	ID: "pfc-off", Severity: Error, Summary: "has no PFC on RoCE's priority",
	Topic: "PFC", Clear: "RoCE's priority is lossless on every port",
	Doc: `Without PFC a port drops when its buffer fills, and ignores the pauses of its peer, which then drops.
RoCE's priority must be lossless if the design's profile is, or if it is on most peers; on a switch, also if it is on the hosts.
No PFC anywhere and no design is one warning, as a fabric may be lossy on purpose. A cable between two hosts needs none.`,
	Explains: ofDrops,
	Over:     everyWire, Gate: true,
	Usual: &Usual{
		Behind: []Symptom{Loss, Drops}, Subject: "a port", Test: ask(fix.NeedConfig),
		Cure: fix.Advice("if a port on the path has no PFC on RoCE's priority, turn it on").Disrupting(fix.LinkFlap),
	},
	Check: func(p *Pass) {
		for _, port := range p.wires {
			wanted, want := p.wantedPFC(port)
			got, _ := compare(p, port, baseline.PFC, want, fix.NeedQoS)
			switch far, _ := p.farPFC(port); {
			case !got.Has():
			case wanted&got.Value != 0 && !want.Firm(): // one switch may give its ports several sets, and RoCE's priority is unknown
			case wanted&^got.Value != 0:
				h := against(p.report(port, "PFC is on for %s", priorities(got.Value)).because(got.Origin), want, "%s", priorities(wanted)).
					from(FactoryQoS, got.Value == 0).change(fabric.SetPFC(port, want.Value))
				if !want.Firm() && wanted&^far.Value == 0 { // its own switch or NIC relies on it, whatever most ports do
					h.errorIf(true).because(far.Origin).Other = nil
				}
				if !want.Firm() && got.Value != 0 && p.marksFor(port, wanted) { // it pauses one priority, and sends RoCE in another
					h.errorIf(true).Other = nil
				}
			case got.Value == 0 && want.Source != baseline.Stated && far.Value == 0:
				p.report(port, "no priority is lossless, which suits only a fabric that is lossy on purpose").because(got.Origin).warning().
					next("%s", fix.NeedCounters.At(port)).
					advise(fix.Advice("state the intent in a design file: profile lossless, lossy or direct").Run("rocectl init --profile lossless"))
			}
		}
	},
}

// marksFor reports whether a NIC's own ToS and map put its RoCE in one of the priorities.
func (p *Pass) marksFor(port *fabric.Port, set roce.PrioritySet) bool {
	tos, known := p.WireToS(port).Get()
	priority := qos.Classify(port, qos.Packet{DSCP: tos.DSCP()})
	return known && priority.Has() && set.Has(priority.Value)
}

func priorities(set roce.PrioritySet) string {
	if set == 0 {
		return "no priority"
	}
	return "priority " + set.String()
}

var pfcMismatch = &Rule{
	ID: "pfc-mismatch", Severity: Error, Summary: "disagrees with the other end of its link about PFC",
	Topic: "PFC",
	Doc: `PFC works only if both ends of a link run it on the same priority: a pause that the other end ignores prevents nothing.
The far end is known from its own evidence, or from its DCBX announcement in LLDP. The end that lacks the priority is named.
Where the design or a majority already says which end is wrong, pfc-off or pfc-extra reports it instead.`,
	Signature: Loss, Explains: ofDrops,
	Check: func(p *Pass) {
		for _, port := range p.wires {
			got := baseline.PFC.Read(p.Baseline, port)
			far, farPort := p.farPFC(port)
			wanted, want := p.wantedPFC(port)
			if !got.Has() || !far.Has() || wanted&^got.Value != 0 || want.Source == baseline.Stated {
				continue
			}
			p.saw(port)
			priority, known := p.RoCEPriority(port)
			switch {
			case farPort == nil && !p.facesNIC(port) && known && got.Value.Has(priority) && !far.Value.Has(priority):
				end, _ := p.Topo.Peer(port)
				p.reportAt(end.Place, "it announces PFC on %s, but its NIC runs it on priority %d", priorities(far.Value), priority).because(far.Origin, got.Origin).
					advise(fix.Advice("turn PFC on for priority %d on the switch port", priority).Disrupting(fix.LinkFlap))
			case far.Value&^got.Value == 0 || far.Value&got.Value != 0 && (!known || got.Value.Has(priority)):
			case farPort != nil && baseline.PFC.Fabricwide(p.Baseline, farPort).Value&^far.Value != 0: // the far end is the odd one
			default:
				p.report(port, "PFC is on for %s here, but %s at the other end", priorities(got.Value), priorities(far.Value)).
					because(got.Origin, far.Origin).errorIf(known && far.Value.Has(priority)).suspect(true).change(fabric.SetPFC(port, far.Value))
			}
		}
	},
}

func (p *Pass) facesNIC(port *fabric.Port) bool {
	far, _ := p.Topo.Peer(port)
	return far.Station
}

var pfcExtra = &Rule{
	ID: "pfc-extra", Severity: Warning, Summary: "pauses more than RoCE's priority",
	Topic: "PFC",
	Doc: `Each further lossless priority takes buffer and can spread pauses from other traffic. Global pause stops every priority at once, CNPs included.
Priorities are compared with the design, else with a clear majority of like ports. Global pause is reported only where PFC is wanted.`,
	Explains: []Symptom{Paused},
	captured: capturedPriorities,
	Check: func(p *Pass) {
		for _, port := range p.wires {
			got, want := baseline.PFC.Read(p.Baseline, port), baseline.PFC.Want(p.Baseline, port)
			wanted, _ := p.wantedPFC(port)
			if extra := got.Value &^ want.Value; want.Firm() && extra != 0 && wanted&^got.Value == 0 && extra&wanted == 0 {
				against(p.report(port, "PFC is on for %s", priorities(got.Value)).because(got.Origin), want, "%s", priorities(want.Value)).change(fabric.SetPFC(port, want.Value))
			}
			if pause := port.Wire.QoS.GlobalPause; pause.Value && wanted != 0 {
				p.report(port, "global pause is on, where PFC is meant").because(pause.Origin).from(FactoryQoS, got.Value == 0).change(fabric.SetGlobalPause(port, false))
			}
		}
	},
}

var watchdog = baseline.Switchable(func(port *fabric.Port) fabric.Fact[bool] { return port.Wire.QoS.Watchdog })

var pfcWatchdog = &Rule{
	ID: "pfc-watchdog", Severity: Warning, Summary: "has no PFC watchdog",
	Topic: "watchdog", Clear: "every lossless switch port has a watchdog",
	Doc: `One stalled NIC that pauses without end stops its leaf, then the spines, then the cluster. The watchdog drops that one queue instead.
Every lossless switch port needs it. Cumulus Linux's RoCE profile does not turn it on.`,
	Explains: []Symptom{Deadlock, Paused},
	Over:     switchPorts,
	Check: func(p *Pass) {
		for _, port := range p.switches {
			pfc := baseline.PFC.Read(p.Baseline, port)
			if pfc.Has() && pfc.Value == 0 {
				p.excuse(port)
			}
			if pfc.Value == 0 {
				continue
			}
			if on, known := need(p, port, port.Wire.QoS.Watchdog, fix.NeedConfig); known && !on {
				want := watchdog.Want(p.Baseline, port)
				p.report(port, "the port is lossless with no watchdog").because(port.Wire.QoS.Watchdog.Origin).suspect(want.Firm() && want.Value).
					change(fabric.SetWatchdog(port, true))
			}
		}
	},
}

var pfcHeadroom = &Rule{
	ID: "pfc-headroom", Severity: Error, Summary: "has too little PFC headroom",
	Topic: "headroom",
	Doc: `After a port sends a pause, a round trip of the cable is still on its way. Headroom holds it; with too little, a lossless class drops.
On any ASIC it is an error if the headroom cannot hold that round trip and two packets, or is under half of what like ports with the same speed and cable have.
On Spectrum-4 it is also compared with the calculation for the smallest packets: less than that is a warning. A port whose headroom the switch works out itself is not judged.`,
	Signature: Drops, Explains: ofDrops,
	Check: func(p *Pass) {
		for _, port := range p.switches {
			want, judged := p.Headroom(port)
			if !judged {
				continue
			}
			p.saw(port)
			if got := port.Wire.QoS.Headroom; want.Short || want.Tight {
				p.report(port, "headroom is %d bytes, not the %d for its speed and cable", got.Value, want.Enough).because(got.Origin, port.Wire.CableMetres.Origin).
					errorIf(want.Short).change(fabric.SetHeadroom(port, want.Enough))
			}
		}
	},
}
