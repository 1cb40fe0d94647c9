package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rocectl/internal/baseline"
	"rocectl/internal/counter"
	"rocectl/internal/fabric"
	"rocectl/internal/render"
	"rocectl/internal/roce"
)

// A port that moved less than busyBytes between two samples was idle, and its counters rule out nothing.
const busyBytes = 10e6

var sampleAgain = render.Advice("take two samples under load, to see whether it still happens").Run("rocectl diagnose --interval 10s")

// larger returns the greatest of amounts that count overlapping things.
func larger(amounts ...counter.Amount) counter.Amount {
	var most counter.Amount
	for _, a := range amounts {
		if a.Known && (!most.Known || a.N > most.N) {
			most = a
		}
	}
	return most
}

// sent returns the bytes that a port sent between two samples, by whichever counter it has.
func sent(c *counter.Reading) counter.Amount {
	return larger(c.Rise(counter.TxBytes), c.Rise(counter.QueueBytes), c.Rise(counter.RDMATxBytes))
}

// packets returns how many RDMA packets a NIC sent or received, whichever is more, or 0 if that is unknown.
func packets(c *counter.Reading) float64 {
	if n := larger(c.Rise(counter.RDMATxPackets), c.Rise(counter.RDMARxPackets)); n.Known {
		return n.N
	}
	return max(larger(c.Rise(counter.TxPackets), c.Rise(counter.RxPackets), c.Rise(counter.QueuePackets)).N,
		larger(sent(c), c.Rise(counter.RxBytes), c.Rise(counter.RDMARxBytes)).N/float64(roce.MaxPayload))
}

func (s *scope) busy(port *fabric.Port) bool {
	return packets(s.counters(port))*float64(roce.MaxPayload) >= busyBytes
}

// interval returns the usual time between two samples, and whether any port has two.
func (s *scope) interval() (usual time.Duration, sampled bool) {
	var seconds []float64
	for _, port := range s.live {
		c := s.counters(port)
		if rise := larger(sent(c), c.Rise(counter.NAKs), c.Rise(counter.RxPauses), c.Rise(counter.CRCErrors)); rise.Known {
			seconds = append(seconds, rise.Over.Seconds())
		}
	}
	return time.Duration(median(seconds) * float64(time.Second)), len(seconds) > 0
}

// mainPriority returns the priority in which a port sent the most, with those bytes and the sum over all priorities.
func mainPriority(at func(counter.Role, int) counter.Amount) (main roce.Priority, most, all counter.Amount) {
	for priority := range roce.Priority(roce.Priorities) {
		bytes := at(counter.TxBytes, int(priority))
		if all = all.Plus(bytes); bytes.N > most.N {
			main, most = priority, bytes
		}
	}
	return main, most, all
}

var trafficWrongPriority = &Rule{
	ID: "traffic-wrong-priority", Severity: Error, Summary: "sends RoCE in the wrong priority",
	Topic: "traffic", Clear: "RDMA bytes leave in the expected priority",
	Doc: `A NIC's bytes by priority show where RoCE really goes, whatever the settings say.
It fires if less than half of the RDMA bytes between two samples left in RoCE's priority: that of the design or the settings, else the one in which most hosts send.
Without a counter of RDMA bytes the traffic may be TCP, and it is an error only against the peers' counters.`,
	Shows: WrongPriority, Locates: true, Explains: ofDrops,
	Check: func(p *Pass) {
		sentIn := &baseline.Setting[roce.Priority]{
			Read: func(_ *baseline.Baseline, port *fabric.Port) fabric.Fact[roce.Priority] {
				if main, most, _ := mainPriority(p.counters(port).RiseAt); most.N >= busyBytes {
					return fabric.Known(main, most.Origins()[0])
				}
				return fabric.Fact[roce.Priority]{}
			},
			Better: baseline.Priority.Better,
		}
		for _, port := range p.nics {
			c := p.counters(port)
			main, most, all := mainPriority(c.RiseAt)
			rdma := c.Rise(counter.RDMATxBytes)
			volume := cmp.Or(rdma.N, all.N)
			if p.Direct(port) || !p.has(port, all.N >= busyBytes && (!rdma.Known || rdma.N >= busyBytes), render.NeedCounters) {
				continue
			}
			peers := sentIn.Want(p.Baseline, port)
			want, known := p.RoCEPriority(port)
			if !known {
				want = peers.Value
			}
			if inClass := c.RiseAt(counter.TxBytes, int(want)); want != 0 && main != want && inClass.N < min(volume, all.N)/2 {
				p.report(port, "bytes leave in priority %d, not %d", main, want).detail("%s of them", percent(most.N/all.N)).
					because(most.Origins()...).because(inClass.Origins()...).weigh(most.N).suspect(true).
					errorIf(rdma.Known && (known || peers.Firm()) || peers.Firm() && peers.Value == want).
					next("mlnx_qos -i %s; cat /sys/class/infiniband/%s/tc/1/traffic_class; the job's NCCL_IB_TC", netdevWord(port), hcaWord(port)).
					advise(render.Advice("give the NIC its peers' trust, DSCP map and traffic class").Disrupting(render.LiveQPs))
			}
		}
	},
}

// The shares of packets at which loss counts, and the fewest events that do.
const (
	losslessLoss = 1e-6
	lossyLoss    = 1e-4
	ruinousLoss  = 1e-2
	burstLoss    = 1e-1 // what bursts can cost a lossy fabric before its congestion control has slowed them
	minLosses    = 10
	// outlier is how many times the median a count must be to stand out among NICs.
	outlier = 20
	// A gap shows at the receiver whoever lost the packet, so it says less of the port than a sender's NAK does.
	receiverWeight = 0.4
)

// losses is what a NIC saw of packets that went missing.
type losses struct{ resent, gaps, discards counter.Amount }

func lossesOf(of func(counter.Role) counter.Amount) losses {
	l := losses{resent: larger(of(counter.NAKs).Plus(of(counter.Timeouts)), of(counter.Retransmits)), gaps: of(counter.SequenceGaps)}
	if l.gaps.N > 0 { // discards cover every priority, and count only beside gaps in RoCE
		l.discards = of(counter.RxDiscards)
	}
	return l
}

// reordering returns what is normal on a fabric that delivers packets out of order. It is seen to if most NICs of
// several hosts count gaps that next to no sender answers. usual is the median of what NICs send again.
func (p *Pass) reordering() (seen bool, usual float64) {
	var resent []float64
	var gaps, naks float64
	gapped, hosts := 0, map[*fabric.Device]bool{}
	for _, port := range p.nics {
		c := p.counters(port)
		if l := lossesOf(c.Rise); l.resent.Known {
			resent, gaps, naks = append(resent, l.resent.N), gaps+l.gaps.N, naks+c.Rise(counter.NAKs).N
			if l.gaps.N >= minLosses {
				gapped, hosts[port.Device] = gapped+1, true
			}
		}
	}
	return len(hosts) > 1 && 2*gapped > len(resent) && naks < gaps/100, median(resent)
}

func (l losses) events() float64 { return max(l.resent.N, l.gaps.N, l.discards.N) }

func (l losses) origins() []*fabric.Origin {
	return slices.Concat(l.resent.Origins(), l.gaps.Origins(), l.discards.Origins())
}

func (l losses) String() string {
	var parts []string
	for i, a := range []counter.Amount{l.resent, l.discards, l.gaps} {
		if a.N >= l.events()/10 && a.N > 0 {
			parts = append(parts, rate(a, []string{"retransmits", "discards", "sequence gaps"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

var trafficLoss = &Rule{
	ID: "traffic-loss", Severity: Error, Summary: "loses RoCE packets",
	Topic: "traffic", Clear: "no NIC retransmitted under load",
	Doc: `After a loss RoCE sends again everything from the missing packet on, so one packet in a thousand can halve the rate.
Senders count NAKs, timeouts and retransmits; receivers count gaps. It fires at 10 events and one packet in a million between two samples, or one in ten thousand without PFC.
On a fabric that is lossy on purpose it is a warning below one in a hundred, or one in ten while CNPs outnumber the losses.
With adaptive routing, known or seen in gaps everywhere that no sender answers, only timeouts count, and retransmits at 20 times the median.
Gaps are a warning, too, if every sender is in the evidence and none sent anything again.
Lifetime totals are no cause; with all traffic in priority 0 they are a suspicion.`,
	Shows: Loss, Explains: []Symptom{Retry, Hang, Slow},
	Check: func(p *Pass) {
		nothingLost := p.nothingResent()
		reordered, usual := p.reordering()
		for _, port := range p.nics {
			c := p.counters(port)
			l := lossesOf(c.Rise)
			if reordered || p.Adaptive(port) { // gaps are normal there, and so are some retransmits that no timeout caused
				if l.gaps = (counter.Amount{}); l.resent.N < outlier*max(usual, losslessLoss*packets(c)) {
					l.resent = c.Rise(counter.Timeouts)
				}
			}
			measured := l.resent.Known || l.gaps.Known
			if p.has(port, l.events() > 0 || measured && p.busy(port), render.NeedCounters); !measured {
				p.oldLosses(port)
				continue
			}
			if gaveUp := c.Rise(counter.RetriesExceeded); gaveUp.N > 0 {
				p.report(port, "queue pairs ran out of retries").detail("%s", rate(gaveUp, "failures")).because(gaveUp.Origins()...).shows(Retry)
			}
			share, bar := l.events()/cmp.Or(packets(c), 1/lossyLoss*minLosses), losslessLoss
			want := baseline.PFC.Want(p.Baseline, port)
			if want.Source != baseline.Nowhere && want.Value == 0 {
				bar = lossyLoss
			}
			tolerated := ruinousLoss
			if c.Rise(counter.CNPsSent).Plus(c.Rise(counter.CNPsHandled)).N >= l.events() {
				tolerated = burstLoss
			}
			if l.events() >= minLosses && share >= bar {
				harmless := share < tolerated && p.lossyOnPurpose(port, want) || nothingLost && l.discards.N == 0
				p.report(port, "packets are lost").detail("%s", l).because(l.origins()...).
					weigh(max(l.resent.N, l.discards.N, receiverWeight*l.gaps.N)).errorIf(!harmless).
					next("mlnx_qos -i %s; the settings and drop counters of its switch port", netdevWord(port)).
					advise(render.Advice("find where they are dropped: give diagnose the NIC's settings, and its switch's config and counters"))
			}
		}
	},
}

// lossyOnPurpose reports whether the design says so, or else whether no host has PFC although someone gave RoCE
// a priority of its own, which the NIC's switch port marks and does not pause either.
func (p *Pass) lossyOnPurpose(port *fabric.Port, pfc baseline.Want[roce.PrioritySet]) bool {
	if pfc.Source == baseline.Stated || pfc.Value != 0 {
		return pfc.Value == 0
	}
	far, _ := p.Topo.Peer(port)
	if priority, known := p.RoCEPriority(port); !known || priority == 0 || !pfc.Firm() || far.Port == nil {
		return false
	}
	t := roceQueue(p.Baseline, far.Port)
	return t.ECN.Has() && t.Lossless.Has() && !t.Lossless.Value
}

// nothingResent reports whether the NICs in the evidence sent all that they received, and none of them sent
// anything again. A lost packet is always sent again, so their gaps can only be packets that changed order.
func (p *Pass) nothingResent() bool {
	const fewestHosts, unaccounted = 3, 0.01
	var sent, received float64
	hosts := map[*fabric.Device]bool{}
	for _, port := range p.nics {
		c := p.counters(port)
		naks := c.Rise(counter.NAKs)
		if !naks.Known || naks.Plus(c.Rise(counter.Timeouts)).Plus(c.Rise(counter.Retransmits)).N > 0 {
			return false
		}
		sent, received, hosts[port.Device] = sent+c.Rise(counter.RDMATxBytes).N, received+c.Rise(counter.RDMARxBytes).N, true
	}
	return len(hosts) >= fewestHosts && received >= busyBytes && received-sent <= unaccounted*received
}

func (p *Pass) oldLosses(port *fabric.Port) {
	c := p.counters(port)
	l := lossesOf(c.Total)
	main, most, all := mainPriority(c.TotalAt)
	if l.events() >= 10*minLosses && main == 0 && most.N >= busyBytes && most.N >= 0.99*all.N && !p.Direct(port) && !p.Adaptive(port) {
		p.report(port, "packets have been lost since boot, and all traffic is in priority 0").detail("%s", l).because(l.origins()...).because(most.Origins()...).
			errorIf(false).suspect(true).advise(sampleAgain).
			next("mlnx_qos -i %s", netdevWord(port)).next("%s", render.NeedCounters).next("the switch's PFC and ECN settings")
	}
}

// minMarks is the fewest marks or CNPs that say anything of how they are answered.
const minMarks = 100

var trafficNoCNP = &Rule{
	ID: "traffic-no-cnp", Severity: Error, Summary: "does not answer congestion",
	Topic: "traffic",
	Doc: `A receiver that sees 100 ECN marks between two samples and sends no CNP, or a sender that ignores most of its CNPs, breaks the loop of congestion control.
CNPs are rate-limited, so far fewer of them than marks is normal. Spectrum-X NICs, which do not run DCQCN, are spared.`,
	Shows: NoCNP, Locates: true, Explains: ofCongestion,
	Check: func(p *Pass) {
		for _, port := range p.nics {
			if p.SpectrumX(port) {
				continue
			}
			c := p.counters(port)
			marked, answered, ignored := c.Rise(counter.MarksSeen), c.Rise(counter.CNPsSent), c.Rise(counter.CNPsIgnored)
			p.has(port, marked.Known && answered.Known, render.NeedCounters)
			priority, _ := p.RoCEPriority(port)
			if marked.N >= minMarks && answered.Known && answered.N == 0 {
				p.report(port, "marked packets get no CNP").detail("%s", rate(marked, "marks")).because(marked.Origins()...).because(answered.Origins()...).
					weigh(marked.N).change(fabric.SetNotify(port, priority, true)).next("%s", render.NeedECN)
			}
			if ignored.N >= minMarks && ignored.N > c.Rise(counter.CNPsHandled).N {
				p.report(port, "CNPs are ignored").detail("%s", rate(ignored, "CNPs")).because(ignored.Origins()...).
					weigh(ignored.N).change(fabric.SetReact(port, priority, true)).next("%s", render.NeedECN)
			}
		}
	},
}
