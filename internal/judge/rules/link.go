package rules

import (
	"slices"
	"time"

	"rocectl/internal/base/phrase"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/job"
	"rocectl/internal/model/topo"
)

var reseat = fix.Advice("reseat or replace the cable and its transceivers, then see that the link holds at full speed").Disrupting(fix.LinkFlap)

var linkDown = &Rule{
	ID: "link-down", Severity: Error, Summary: "has a link down",
	Topic: "link state", Clear: "every link is up",
	Doc: `NCCL skips a port that is down without a word, so the job runs on fewer NICs or fails to connect.
It is an error if the design, the job or a cabling plan names the port, if it is up on most peers, or if no RDMA port of the host is up.
A port that is down on every host is taken to be unused. Other rules pass over a link that is down.`,
	Explains: append([]Symptom{Sockets, Paused}, ofNoPath...),
	Check: func(p *Pass) {
		for _, port := range p.judged {
			for _, cable := range port.Cables() {
				state := port.Up().Or(port.Wire.Enabled)
				if cable != port && !port.IsDown() {
					state = cable.Wire.Up
				}
				if port.Device.Kind == fabric.Switch {
					p.switchLinkDown(port, state)
				} else if up, known := need(p, port, state, fix.NeedState); known && !up {
					p.hostLinkDown(port, cable, state)
				}
			}
		}
	},
}

func (p *Pass) hostLinkDown(port, cable *fabric.Port, state fabric.Fact[bool]) {
	want := baseline.Up.Want(p.Baseline, port)
	noneUp := !slices.ContainsFunc(port.Device.Ports(), func(q *fabric.Port) bool { return q.IsRDMA() && !q.IsDown() })
	h := p.report(port, "the link is down").because(state.Origin).from(DeadLink, true).suspect(want.Value).
		errorIf(p.Role(port) == baseline.Named || want.Firm() && want.Value || noneUp)
	if !port.IsDown() {
		h.Message = "a member of the bond is down"
		h.detail("%s", cable.WireName)
	}
	if isShut(cable) {
		h.because(cable.Wire.Enabled.Origin).advise(fix.Advice("bring the interface up").Run("ip link set dev " + netdevWord(port) + " up"))
		return
	}
	h.advise(reseat).next("ethtool %s, and the state of the switch port", netdevWord(port))
}

func isShut(port *fabric.Port) bool {
	return port != nil && port.Wire.Enabled.Has() && !port.Wire.Enabled.Value
}

// switchLinkDown leaves a link to a NIC that is down to the NIC. A host that gave no evidence may be switched off.
func (p *Pass) switchLinkDown(port *fabric.Port, state fabric.Fact[bool]) {
	if nic := p.peerNIC(port); !port.IsDown() || nic != nil && nic.IsDown() {
		return
	}
	far, planned := p.Topo.Planned(port)
	h := p.report(port, "the link is down").because(state.Origin, far.Origin).from(DeadLink, true).errorIf(planned && far.Device != nil)
	if isShut(port) {
		h.because(port.Wire.Enabled.Origin).advise(fix.Advice("enable the port, which its config shuts down"))
	} else {
		h.advise(reseat)
	}
}

var deviceMissing = &Rule{
	ID: "device-missing", Severity: Error, Summary: "lacks an RDMA device",
	Topic: "missing devices", Clear: "every host has its RDMA devices",
	Doc: `A NIC that fell off the PCIe bus, or whose driver failed, leaves its GPU to share another's link.
A host must have each rail of the design. With no design, it must not have fewer RDMA devices than most hosts that share its device names.
Only a whole listing of a host's devices can show that one is absent.`,
	Explains: append([]Symptom{Sockets}, ofNoPath...),
	Check: func(p *Pass) {
		inUse, listed := map[string]int{}, 0
		for _, d := range p.hosts {
			if d.HCAsListed.Value && d.Kind != fabric.Pod && len(d.Ports()) > 0 {
				listed++
			}
		}
		for _, port := range p.judged {
			if port.Device.HCAsListed.Value && port.Device.Kind != fabric.Pod && port.IsRDMA() {
				inUse[port.Name]++
			}
		}
		usual := slices.DeleteFunc(fabric.SortedNames(inUse), func(name string) bool { return inUse[name] < 2 || 3*inUse[name] < 2*listed })
		for _, d := range p.hosts {
			if d.Kind != fabric.Pod {
				p.missingDevices(d, usual)
			}
		}
	},
}

func (p *Pass) missingDevices(d *fabric.Device, usual []string) {
	wanted, norm := p.Expect(d).Rails, "that the design states"
	stated := len(wanted) > 0
	if !stated {
		wanted, norm = usual, "that most hosts have"
	}
	absent := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return d.Port(name) != nil })
	switch present := len(d.HCAs); {
	case len(absent) == 0 && len(wanted) > 0:
		p.checked++
	case len(absent) == 0:
	case !d.HCAsListed.Value:
		p.lack(d.Place(), fix.NeedState)
	case stated && !p.namesKnown(d, absent):
		p.lack(d.Place(), fix.NeedPortNames)
	case stated || max(present, len(d.RDMA)) < len(wanted):
		for _, name := range absent {
			at := fabric.Place{Device: d.Name, Port: name}
			p.reportAt(at, "a device %s is absent", norm).because(d.HCAsListed.Origin).errorIf(stated || 2*len(absent) <= len(wanted)).
				next("lspci -d ::0200; dmesg | grep -i -E 'mlx5|bnxt|ionic|irdma'").
				advise(fix.Advice("reload the NIC's driver, or power-cycle the node if the NIC is gone from lspci").Disrupting(fix.Reboot))
		}
	}
}

// namesKnown reports whether the host's ports are known by the kind of name that the design gives them.
func (p *Pass) namesKnown(d *fabric.Device, absent []string) bool {
	if len(absent) < len(p.Expect(d).Rails) {
		return true
	}
	_, byAddress := fabric.ParsePCIAddress(absent[0])
	return !slices.ContainsFunc(d.Ports(), func(port *fabric.Port) bool {
		return port.IsRDMA() && (port.NetdevName == "" || byAddress && !port.PCI().Has())
	})
}

var linkSpeed = &Rule{
	ID: "link-speed", Severity: Error, Summary: "has a slow link",
	Topic: "link speed", Clear: "no link is slower than its peers or the design",
	Doc: `A collective runs at the pace of its slowest link. A link that trained below its speed usually has a bad cable, transceiver or lane.
A host port is compared with the design, else with its namesakes on other hosts; a switch port with those of its tier that face the same way.
A port that is slower on every host is taken to serve another network.`,
	Explains: ofCongestion,
	Check: func(p *Pass) {
		for _, port := range p.live {
			if nic := p.peerNIC(port); port.Device.Kind == fabric.Switch &&
				(p.Topo.Facing(port) == topo.Unsure || !port.Speed().Has() || nic != nil && nic.Speed().Has()) {
				continue
			}
			for _, cable := range port.Cables() {
				want := baseline.Speed.Want(p.Baseline, cable)
				if got, differs := compare(p, cable, baseline.Speed, want, fix.NeedSpeed); differs && got.Value < want.Value {
					against(p.report(port, "the link runs at %s, not %s", got.Value, want.Value).because(got.Origin), want).advise(reseat)
				}
			}
		}
	},
}

// Fewer damaged frames than minLinkErrors between two samples are a warning; so is a lifetime total from oldLinkErrors.
const (
	minLinkErrors = 10
	oldLinkErrors = 100
)

var linkErrors = &Rule{
	ID: "link-errors", Severity: Error, Summary: "has a link that damages frames",
	Topic: "link errors", Clear: "no CRC or symbol errors rose under load",
	Doc: `Each damaged frame is a lost packet, and RoCE then sends again all that followed it.
CRC errors, symbols that FEC could not repair, and bad ICRCs count; bits that FEC repaired are normal.
A rise of 10 between two samples is an error, and a smaller rise or a lifetime total of 100 a warning.
The port that counts them is the receiving end: the fault may be at either end, or in the cable.`,
	Explains: ofDrops,
	Check: func(p *Pass) {
		for _, port := range p.live {
			c := p.counters(port)
			rise := larger(c.Rise(counter.CRCErrors), c.Rise(counter.SymbolErrors), c.Rise(counter.ICRCErrors))
			total := larger(c.Total(counter.CRCErrors), c.Total(counter.SymbolErrors))
			p.has(port, rise.N > 0 || rise.Known && p.busy(port), fix.NeedCounters)
			switch {
			case rise.N > 0:
				p.report(port, "frames arrive damaged").detail("%s", rate(rise, "errors")).because(rise.Origins()...).weigh(rise.N).
					errorIf(rise.N >= minLinkErrors).advise(reseat)
			case !rise.Known && total.N >= oldLinkErrors:
				p.report(port, "frames have arrived damaged at some time since boot").detail("%s", rate(total, "errors")).
					because(total.Origins()...).weigh(total.N).errorIf(false).advise(sampleAgain)
			}
		}
	},
}

var linkFlap = &Rule{
	ID: "link-flap", Severity: Error, Summary: "has a link that went down and came back",
	Topic: "link flaps", Clear: "no link went down between the samples",
	Doc: `A link that drops for seconds stalls every queue pair on it, and ends the job if retries run out first.
It is seen in a rise of the link-down counter, or in a port error in NCCL's log. One flap between samples more than an hour apart is a warning.
Changing PFC on an mlx5 NIC flaps its link too.`,
	Explains: ofDrops,
	Check: func(p *Pass) {
		for _, port := range p.live {
			rise := p.counters(port).Rise(counter.LinkDowns)
			if port.Device.Kind == fabric.Switch && (!rise.Known || p.peerNIC(port) != nil && p.counters(p.peerNIC(port)).Rise(counter.LinkDowns).N > 0) {
				continue
			}
			if p.has(port, rise.Known, fix.NeedCounters) && rise.N > 0 {
				p.report(port, "the link went down between the samples").detail("%s", phrase.Count(int(rise.N), "time")).weigh(rise.N).
					because(rise.Origins()...).errorIf(rise.N > 1 || rise.Over <= time.Hour).advise(reseat)
			}
		}
		for _, m := range p.members {
			if e := m.Event(fabric.EventPortDown); e != nil {
				p.reportOn(m.Device, m.PortOf(e), "the port went down during the job").because(e.Origin).from(DeadLink, true).advise(reseat)
			}
		}
	},
}

var linkLayer = &Rule{
	ID: "link-layer", Severity: Error, Summary: "mixes InfiniBand and RoCE",
	Doc: `An InfiniBand port cannot talk to an Ethernet one. It is an error if a rail of the design, or a port that is Ethernet on most hosts, is InfiniBand.
It is a warning if one job would use both kinds, which works only while NCCL pairs like with like. A job on InfiniBand alone is no fault.`,
	Topic: "link layer", Signature: Connect, Explains: ofNoPath,
	Check: func(p *Pass) {
		for _, port := range p.judged {
			if layer := port.LinkLayer(); layer.Value == fabric.InfiniBand {
				want := baseline.LinkLayer.Want(p.Baseline, port)
				if p.Rail(port) >= 0 || want.Source == baseline.Peers && want.Value == fabric.Ethernet && want.Port.Device != port.Device {
					p.report(port, "the port is InfiniBand where RoCE is meant").because(layer.Origin).
						advise(fix.Advice("set the port's link type to Ethernet in the NIC's firmware (on ConnectX: LINK_TYPE_P1=2), and reboot").Disrupting(fix.Reboot))
				}
			}
		}
		for _, j := range p.Jobs {
			p.mixedLayers(j)
		}
	},
}

func (p *Pass) mixedLayers(j *job.Job) {
	byLayer := map[fabric.LinkLayer][]*fabric.Port{}
	for _, m := range j.Members {
		for _, port := range m.Ports() {
			byLayer[port.LinkLayer().Value] = append(byLayer[port.LinkLayer().Value], port)
		}
	}
	few, many := byLayer[fabric.Ethernet], byLayer[fabric.InfiniBand]
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, port := range few {
		same := slices.DeleteFunc(slices.Clone(port.Device.Ports()), func(q *fabric.Port) bool { return q.LinkLayer().Value != port.LinkLayer().Value })
		p.report(port, "the job uses this %s port beside %s ones", port.LinkLayer().Value, many[0].LinkLayer().Value).errorIf(false).
			because(port.LinkLayer().Origin, many[0].LinkLayer().Origin).next("run the job with this port excluded, and see whether it connects").
			advise(restartWith(", which excludes it", "NCCL_IB_HCA=^"+hcaList(same)))
	}
}
