package rules

import (
	"cmp"
	"slices"
	"strings"

	"rocectl/internal/base/stat"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// The shares of packets at which loss counts, and the fewest events that do.
const (
	losslessLoss = 1e-6
	lossyLoss    = 1e-4
	ruinousLoss  = 1e-2
	burstLoss    = 1e-1 // what bursts can cost a lossy fabric before its congestion control has slowed them
	minLosses    = 10
	oldLosses    = 1000 // since boot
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

// ordering is what all NICs together say of gaps in sequence, which either loss or reordering can make.
type ordering struct {
	// sprayed says that the fabric reorders: most NICs of several hosts count gaps that next to no sender answers.
	sprayed bool
	// nothingLost says that the NICs sent all that they received, and none sent anything again, as a lost packet always is.
	nothingLost bool
	// onlyLate says that what senders repeated with no NAK arrived as duplicates: it was late, not lost.
	onlyLate    bool
	usualResent float64 // the median
}

func (p *Pass) ordering() ordering {
	const fewestHosts, unaccounted = 3, 0.01
	var resent []float64
	var gaps, naks, sent, received, unasked, duplicates float64
	gapped, quiet := 0, true
	hosts, gappedHosts := map[*fabric.Device]bool{}, map[*fabric.Device]bool{}
	for _, port := range p.nics {
		c := p.counters(port)
		l, own := lossesOf(c.Rise), c.Rise(counter.NAKs)
		quiet = quiet && own.Known && l.resent.N == 0
		duplicates += c.Rise(counter.Duplicates).N
		if resentUnasked(c) {
			unasked += l.resent.N
		}
		sent, received, hosts[port.Device] = sent+c.Rise(counter.RDMATxBytes).N, received+c.Rise(counter.RDMARxBytes).N, true
		if l.resent.Known {
			resent, gaps, naks = append(resent, l.resent.N), gaps+l.gaps.N, naks+own.N
			if l.gaps.N >= minLosses {
				gapped, gappedHosts[port.Device] = gapped+1, true
			}
		}
	}
	return ordering{
		sprayed:     len(gappedHosts) > 1 && 2*gapped > len(resent) && naks < gaps/100,
		nothingLost: quiet && len(hosts) >= fewestHosts && received >= busyBytes && received-sent <= unaccounted*received,
		onlyLate:    duplicates >= (1-unaccounted)*unasked,
		usualResent: stat.Median(resent),
	}
}

// resentUnasked reports whether only a NIC's adaptive timer made it send again, and it saw no gap itself.
func resentUnasked(c *counter.Reading) bool {
	naks := c.Rise(counter.NAKs)
	return naks.Known && naks.Plus(c.Rise(counter.Timeouts)).Plus(c.Rise(counter.SequenceGaps)).N == 0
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
So are retransmits with no NAK or timeout that all arrive as duplicates. Any event at all leaves loss open.
A lifetime total is a possible cause only if it is ten times its peers', or if all traffic is in priority 0.`,
	Shows: Loss, Explains: []Symptom{Retry, Hang, Slow},
	Over: everyNIC, Windowed: true, captured: capturedLoss,
	Check: func(p *Pass) {
		order := p.ordering()
		for _, port := range p.nics {
			p.losses(port, order)
		}
		inOrder := slices.DeleteFunc(slices.Clone(p.nics), p.Adaptive)
		p.reportOddTotals(inOrder, oldLosses, "it has sent far more packets again since boot than other NICs", "retransmits",
			func(c *counter.Reading) counter.Amount { return lossesOf(c.Total).resent })
	},
}

func (p *Pass) losses(port *fabric.Port, order ordering) {
	c := p.counters(port)
	l := lossesOf(c.Rise)
	if order.sprayed || p.Adaptive(port) { // gaps are normal there, and so are some retransmits that no timeout caused
		l.gaps = counter.Amount{}
		if l.resent.N < outlier*max(order.usualResent, losslessLoss*packets(c)) {
			l.resent = c.Rise(counter.Timeouts)
		}
	}
	measured := l.resent.Known || l.gaps.Known
	switch {
	case l.events() > 0: // too few to report are still no proof that there are none
		p.checked++
	case !p.has(port, measured && p.busy(port), fix.NeedCounters) && !measured:
		p.oldLosses(port)
		return
	}
	if gaveUp := c.Rise(counter.RetriesExceeded); gaveUp.N > 0 {
		p.report(port, "queue pairs ran out of retries").detail("%s", rate(gaveUp, "failures")).because(gaveUp.Origins()...).shows(Retry)
	}
	share, bar := l.events()/cmp.Or(packets(c), 1/lossyLoss*minLosses), losslessLoss
	want := baseline.PFC.Want(p.Baseline, port)
	if want.Source != baseline.Nowhere && want.Value == 0 {
		bar = lossyLoss
	}
	if l.events() < minLosses || share < bar {
		return
	}
	if order.onlyLate && resentUnasked(c) && share < ruinousLoss {
		p.report(port, "packets are sent again that were late, not lost").detail("%s", l).because(l.origins()...).warning().
			advise(fix.Advice("look for pauses or a standing queue on the path, if the job is slow"))
		return
	}
	tolerated := ruinousLoss
	if c.Rise(counter.CNPsSent).Plus(c.Rise(counter.CNPsHandled)).N >= l.events() {
		tolerated = burstLoss
	}
	byDesign, reordered := share < tolerated && p.lossyOnPurpose(port, want), order.nothingLost && l.discards.N == 0
	p.report(port, "packets are lost").detail("%s", l).because(l.origins()...).
		weigh(max(l.resent.N, l.discards.N, receiverWeight*l.gaps.N)).errorIf(!byDesign && !reordered).
		next("mlnx_qos -i %s; the settings and drop counters of its switch port", netdevWord(port)).
		advise(fix.Advice("find where they are dropped: give diagnose the NIC's settings, and its switch's config and counters"))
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

func (p *Pass) oldLosses(port *fabric.Port) {
	c := p.counters(port)
	l := lossesOf(c.Total)
	main, most, all := mainPriority(c.TotalAt)
	if l.events() >= 10*minLosses && main == 0 && most.N >= busyBytes && most.N >= 0.99*all.N && !p.Direct(port) && !p.Adaptive(port) {
		p.report(port, "packets have been lost since boot, and all traffic is in priority 0").detail("%s", l).because(l.origins()...).because(most.Origins()...).
			warning().suspect(true).advise(sampleAgain).
			next("mlnx_qos -i %s", netdevWord(port)).next("%s", fix.NeedCounters.At(port)).next("the switch's PFC and ECN settings")
	}
}
