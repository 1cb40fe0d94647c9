package rules

import (
	"fmt"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/job"
	"rocectl/internal/model/qos"
	"rocectl/internal/model/roce"
)

var qosToS = &Rule{
	ID: "qos-tos", Severity: Error, Summary: "marks RoCE for the wrong class",
	Topic: "ToS", Clear: "RoCE carries the expected DSCP",
	Doc: `The ToS on the wire is the host's forced traffic_class, else the job's NCCL_IB_TC, else 0. Both take the whole byte, which is DSCP times 4: 104 and 106 give DSCP 26, and 26 gives DSCP 6.
It is an error if the DSCP differs from the design or from most peers, or if the byte is plainly a DSCP written as a ToS.
It is a warning if all hosts mark for a priority that they do not make lossless, if the host overrides the job, or if GPU-initiated queue pairs, which ignore the host's class, get none from the job.
With no forced class and no evidence of a job, the ToS is unknown.`,
	Signature: WrongPriority, Explains: ofDrops,
	Check: func(p *Pass) {
		for _, port := range p.nics {
			if p.Direct(port) {
				continue
			}
			want := p.DSCP(port)
			got, differs := compare(p, port, baseline.Marking, want, fix.NeedClass)
			ahead(p, port, "RoCE's DSCP", got, want)
			switch {
			case differs && (want.Value != 0 || want.Source == baseline.Stated):
				p.remark(against(p.misMarked(port, got, want.Value), want), port, want.Value)
			case got.Has() && want.Source != baseline.Stated:
				p.markedLossy(port, got)
			}
			for _, m := range p.Members(port.Device) {
				p.jobClass(port, m)
			}
		}
	},
}

func (p *Pass) misMarked(port *fabric.Port, got fabric.Fact[roce.DSCP], want roce.DSCP) *Hit {
	tos, setting := p.WireToS(port), "NCCL_IB_TC"
	if port.RDMA.TrafficClass.Has() {
		setting = "traffic class"
	}
	why := fmt.Sprintf("%s %d gives", setting, tos.Value)
	switch {
	case tos.Value == 0 && !port.RDMA.TrafficClass.Has():
		why = "no traffic class and no NCCL_IB_TC, so"
		if !tos.Has() {
			why = "no traffic class, so"
		}
	case roce.DSCP(tos.Value) == want:
		why = fmt.Sprintf("%s %d is a DSCP written as a ToS, and gives", setting, tos.Value)
	}
	return p.report(port, "%s DSCP %d, not %d", why, got.Value, want).because(got.Origin).from(FactoryQoS, got.Value == 0)
}

// remark gives a hit the change that makes a port's RoCE carry dscp, by whichever of host and job sets it there.
func (p *Pass) remark(h *Hit, port *fabric.Port, dscp roce.DSCP) {
	class, by := port.RDMA.TrafficClass, p.Expect(port.Device).MarkedBy
	if class.Has() || class.Status == fabric.Unset && (by == design.ByHost || by == "" && baseline.Forced.Want(p.Baseline, port).Value) {
		h.change(fabric.SetTrafficClass(port, dscp.ToS()))
		return
	}
	h.change(fabric.SetEnv(port.Device, "NCCL_IB_TC", fmt.Sprint(dscp.ToS())))
}

// markedLossy judges a port that marks as its peers do, by its own idea of which code points are lossless.
func (p *Pass) markedLossy(port *fabric.Port, got fabric.Fact[roce.DSCP]) {
	tables, tos := &port.Wire.QoS, p.WireToS(port).Value
	lossless := func(dscp roce.DSCP) fabric.Fact[bool] {
		if priority := qos.Classify(port, qos.Packet{DSCP: dscp}); priority.Has() && tables.Trust.Value.Covers(fabric.TrustDSCP) && tables.PFC.Value != 0 {
			return qos.Egress(port, priority.Value).Lossless
		}
		return fabric.Fact[bool]{}
	}
	own, asDSCP := lossless(got.Value), roce.DSCP(tos%roce.DSCPs)
	expected, known := p.RoCEPriority(port)
	switch {
	case own.Value || known && tables.PFC.Value.Has(expected) && got.Value != 0 && own.Has() && p.mapsElsewhere(port, got.Value, expected):
	case own.Has() && tables.PFC.Value != baseline.PFC.Want(p.Baseline, port).Value: // its PFC is what is odd
	case own.Has() && tos != 0 && tos < roce.DSCPs && lossless(asDSCP).Value:
		p.remark(p.misMarked(port, got, asDSCP).because(own.Origin), port, asDSCP)
	case own.Has():
		h := p.report(port, "RoCE carries DSCP %d, whose priority has no PFC", got.Value).because(got.Origin, own.Origin).errorIf(false).suspect(true).
			next("ethtool -S %s | grep 'tx_prio._bytes', twice under load", netdevWord(port))
		if dscp, found := usualCode(func(d roce.DSCP) bool { return lossless(d).Value }); found {
			p.remark(h, port, dscp)
		}
	case roce.DSCP(tos) == design.DefaultDSCP:
		p.remark(p.misMarked(port, got, asDSCP).errorIf(false).suspect(true), port, asDSCP)
	}
}

// mapsElsewhere reports whether a port's DSCP map is what departs from its peers, which qos-dscp-map reports.
func (p *Pass) mapsElsewhere(port *fabric.Port, dscp roce.DSCP, expected roce.Priority) bool {
	return qos.Classify(port, qos.Packet{DSCP: dscp}).Value != expected
}

// usualCode returns a code point that suits: the customary one if it does, else the lowest.
func usualCode(suits func(roce.DSCP) bool) (roce.DSCP, bool) {
	if suits(design.DefaultDSCP) {
		return design.DefaultDSCP, true
	}
	for dscp := range roce.DSCP(roce.DSCPs) {
		if suits(dscp) {
			return dscp, true
		}
	}
	return 0, false
}

// jobClass compares what a job asks for with the class that its host forces.
func (p *Pass) jobClass(port *fabric.Port, m *job.Member) {
	class, asked := port.RDMA.TrafficClass, m.ToS()
	if !class.Has() || class.Value.DSCP() == 0 {
		return
	}
	if gpu := m.Event(fabric.EventGPUQueues); gpu != nil && !asked.Has() && !m.Int("NCCL_GIN_IB_TC").Has() {
		p.report(port, "GPU-initiated queue pairs ignore the host's traffic class, and the job sets none").because(gpu.Origin, class.Origin).
			errorIf(false).suspect(true).next("ethtool -S %s | grep 'tx_prio._bytes', twice under load", netdevWord(port)).
			advise(restartWith(" (or NCCL_GIN_IB_TC), the class that the host forces", fmt.Sprintf("NCCL_IB_TC=%d", class.Value)))
	}
	if want := p.DSCP(port); asked.Has() && asked.Value.DSCP() != class.Value.DSCP() && want.Value == class.Value.DSCP() {
		p.report(port, "the host's traffic class %d overrides the job's NCCL_IB_TC=%d", class.Value, asked.Value).because(class.Origin, asked.Origin).
			errorIf(false).advise(fix.Advice("make the job and the host ask for the same class"))
	}
}
