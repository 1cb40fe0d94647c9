package rules

import (
	"cmp"
	"fmt"
	"slices"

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
	Over: everyNIC, Gate: true, captured: capturedDSCP,
	Check: func(p *Pass) {
		for _, port := range p.nics {
			if p.Direct(port) || port.Delegates() {
				p.excuse(port)
				continue
			}
			p.marking(port)
			for _, m := range p.Members(port.Device) {
				p.jobClass(port, m)
			}
		}
	},
}

// marking holds a port to the design. With none, what cannot work comes first, however many hosts do it.
func (p *Pass) marking(port *fabric.Port) {
	want := p.DSCP(port)
	got, differs := compare(p, port, baseline.Marking, want, fix.NeedClass)
	stated, tos := want.Source == baseline.Stated, p.WireToS(port).Value
	own := isLossless(port, got.Value)
	missesClass := own.Has() && !own.Value
	meantAsDSCP := tos != 0 && tos < roce.DSCPs && isLossless(port, roce.DSCP(tos)).Value
	switch {
	case !got.Has():
	case differs && want.Firm() && (stated || want.Value != 0):
		p.remark(against(p.misMarked(port, got, want.Value), want, "%d", want.Value), port, want.Value)
	case stated:
	case missesClass && meantAsDSCP:
		p.remark(p.misMarked(port, got, roce.DSCP(tos)).because(own.Origin), port, roce.DSCP(tos))
	case differs && want.Value != 0:
		p.remark(against(p.misMarked(port, got, want.Value), want, "%d", want.Value), port, want.Value)
	case missesClass:
		p.markedLossy(port, got, own.Origin)
	case !own.Has() && roce.DSCP(tos) == design.DefaultDSCP:
		p.remark(p.misMarked(port, got, design.DefaultDSCP).warning().suspect(true), port, design.DefaultDSCP)
	}
}

// isLossless says what a port that has PFC does with a code point, by its own tables.
func isLossless(port *fabric.Port, dscp roce.DSCP) fabric.Fact[bool] {
	tables, priority := &port.Wire.QoS, qos.Classify(port, qos.Packet{DSCP: dscp})
	if !priority.Has() || !tables.Trust.Value.Covers(fabric.TrustDSCP) || tables.PFC.Value == 0 {
		return fabric.Fact[bool]{}
	}
	return qos.Egress(port, priority.Value).Lossless
}

func (p *Pass) misMarked(port *fabric.Port, got fabric.Fact[roce.DSCP], want roce.DSCP) *Hit {
	tos, forced := p.WireToS(port), port.RDMA.TrafficClass.Has()
	setting := "NCCL_IB_TC"
	if forced {
		setting = "traffic class"
	}
	why := fmt.Sprintf("%s %d gives", setting, tos.Value)
	switch {
	case !forced && !tos.Has():
		why = "no traffic class, so"
	case !forced && tos.Value == 0:
		why = "no traffic class and no NCCL_IB_TC, so"
	case roce.DSCP(tos.Value) == want:
		why = fmt.Sprintf("%s %d is a DSCP written as a ToS, and gives", setting, tos.Value)
	}
	return p.report(port, "%s DSCP %d", why, got.Value).because(got.Origin).from(FactoryQoS, got.Value == 0)
}

// remark gives a hit the change that makes a port's RoCE carry dscp, by whichever of host and job sets it there.
func (p *Pass) remark(h *Hit, port *fabric.Port, dscp roce.DSCP) {
	class, by := port.RDMA.TrafficClass, p.Expect(port.Device).MarkedBy
	hostsMark := by == design.ByHost
	if by == "" {
		hostsMark = baseline.Forced.Want(p.Baseline, port).Value
	}
	emptied := class.Status == fabric.Unset && hostsMark
	if class.Has() || emptied {
		h.change(fabric.SetTrafficClass(port, dscp.ToS()))
		return
	}
	maySetIt := func(m *job.Member) bool { return m.MaySetMore && !m.ToS().Has() }
	if slices.ContainsFunc(p.Members(port.Device), maySetIt) {
		h.warning().suspect(true).next("%s  # /proc/PID/environ lacks what a script sets later", fix.NeedLog)
	}
	h.change(fabric.SetEnv(port.Device, "NCCL_IB_TC", fmt.Sprint(dscp.ToS())))
}

// markedLossy reports a port that marks as its peers do, for a priority that it does not make lossless.
// If its map or its PFC is what departs from theirs, qos-dscp-map or pfc-off reports that instead.
func (p *Pass) markedLossy(port *fabric.Port, got fabric.Fact[roce.DSCP], lossy *fabric.Origin) {
	pfc := port.Wire.QoS.PFC.Value
	expected, known := p.RoCEPriority(port)
	oddMap := known && pfc.Has(expected) && got.Value != 0 && qos.Classify(port, qos.Packet{DSCP: got.Value}).Value != expected
	oddPFC := pfc != baseline.PFC.Want(p.Baseline, port).Value
	if oddMap || oddPFC {
		return
	}
	h := p.report(port, "RoCE carries DSCP %d, whose priority has no PFC", got.Value).because(got.Origin, lossy).warning().suspect(true).
		next("ethtool -S %s | grep 'tx_prio._bytes', twice under load", netdevWord(port))
	if dscp, found := usualCode(func(d roce.DSCP) bool { return isLossless(port, d).Value }); found {
		p.remark(h, port, dscp)
	}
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
	gpu := cmp.Or(m.Event(fabric.EventGPUQueues), m.Event(fabric.EventGPUPlugin))
	if gpu != nil && !asked.Has() && !m.Int("NCCL_GIN_IB_TC").Has() {
		p.report(port, "GPU-initiated queue pairs ignore the host's traffic class, and the job sets none").because(gpu.Origin, class.Origin).
			warning().suspect(gpu.Kind == fabric.EventGPUQueues).next("ethtool -S %s | grep 'tx_prio._bytes', twice under load", netdevWord(port)).
			advise(restartWith(" (or NCCL_GIN_IB_TC), the class that the host forces", fmt.Sprintf("NCCL_IB_TC=%d", class.Value)))
	}
	if want := p.DSCP(port); asked.Has() && asked.Value.DSCP() != class.Value.DSCP() && want.Value == class.Value.DSCP() {
		p.report(port, "the host's traffic class %d overrides the job's NCCL_IB_TC=%d", class.Value, asked.Value).because(class.Origin, asked.Origin).
			warning().advise(fix.Advice("make the job and the host ask for the same class"))
	}
}
