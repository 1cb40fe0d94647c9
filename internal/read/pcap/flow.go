package pcap

import (
	"net/netip"
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

type addressPair struct{ src, dst netip.Addr }

type flowKey struct {
	addressPair
	qp uint32
	v1 bool
}

// flow is a fabric.Flow while it is being counted.
type flow struct {
	fabric.Flow
	key        flowKey
	srcPort    uint16
	start, end time.Duration
	// A queue pair's requests have its own sequence numbers, and its read responses have its peer's.
	requests, responses *sequence
	// answered is the sequence number of the latest acknowledgement or read response, if hasAnswered.
	answered    uint32
	hasAnswered bool
	dscp, cnp   dscpCounts
}

// dscpCounts counts packets by DSCP. A flow has one or two, so a short list is the smallest and quickest.
type dscpCounts []dscpCount

type dscpCount struct {
	dscp    roce.DSCP
	packets int64
}

func (c *dscpCounts) add(dscp roce.DSCP) {
	for i := range *c {
		if (*c)[i].dscp == dscp {
			(*c)[i].packets++
			return
		}
	}
	*c = append(*c, dscpCount{dscp, 1})
}

func (c dscpCounts) byDSCP() map[roce.DSCP]int64 {
	if len(c) == 0 {
		return nil
	}
	counts := map[roce.DSCP]int64{}
	for _, count := range c {
		counts[count.dscp] = count.packets
	}
	return counts
}

func newFlow(key flowKey, f *frame, number int64, at time.Duration) *flow {
	fl := &flow{key: key, srcPort: f.srcPort, start: at, end: at}
	fl.Flow = fabric.Flow{Src: f.src, Dst: f.dst, QP: f.qp, Version: 2, SrcMAC: f.mac.String(), First: number}
	if f.v1 {
		fl.Version = 1
	}
	return fl
}

func (fl *flow) add(f *frame, at time.Duration) {
	fl.Packets++
	fl.start, fl.end = min(fl.start, at), max(fl.end, at)
	if f.tagged && fl.Tag == nil {
		fl.Tag = &fabric.VLANTag{ID: int(f.tci & 0x0fff), PCP: roce.Priority(f.tci >> 13)}
	}
	if f.opcode == CNP {
		fl.Sent.CNPs++
		fl.cnp.add(f.tos.DSCP())
		return
	}
	if !f.v1 {
		fl.dscp.add(f.tos.DSCP())
	}
	if f.opcode.isAcknowledgement() {
		fl.addAcknowledgement(f)
	} else {
		fl.addData(f, at)
	}
}

func (fl *flow) addAcknowledgement(f *frame) {
	fl.answered, fl.hasAnswered = f.psn, true
	switch {
	case !f.hasSyndrome:
	case f.syndrome == SequenceNAK:
		fl.Sent.SequenceNAKs++
	case f.syndrome.isNAK():
		fl.Sent.FatalNAKs++
	case f.syndrome.isNotReady():
		fl.Sent.NotReady++
	default:
		fl.Sent.ACKs++
	}
}

func (fl *flow) addData(f *frame, at time.Duration) {
	fl.Data++
	switch ecn := f.tos & CE; {
	case ecn == CE:
		fl.CE++
	case ecn == notECT && !f.v1:
		fl.NotECT++
	}
	if f.opcode.fillsMTU() {
		fl.MTU = max(fl.MTU, roce.MTU(f.payload))
	}
	if !f.opcode.sequenced() || fl.sequenceOf(f).add(f, at) {
		fl.Payload += roce.Bytes(f.payload)
	}
}

func (fl *flow) sequenceOf(f *frame) *sequence {
	s := &fl.requests
	if f.opcode.isReadResponse() {
		s, fl.answered, fl.hasAnswered = &fl.responses, f.psn, true
	}
	if *s == nil {
		*s = new(sequence)
	}
	return *s
}

func (fl *flow) finish() fabric.Flow {
	fl.Duration, fl.DSCP, fl.CNPDSCP = fl.end-fl.start, fl.dscp.byDSCP(), fl.cnp.byDSCP()
	for _, s := range []*sequence{fl.requests, fl.responses} {
		if s != nil {
			fl.Gaps += s.gaps
			fl.Late += s.late
			fl.Unseen += s.unseen
			fl.Copies += s.copies()
			fl.Retransmitted += s.repeats - s.copies()
		}
	}
	return fl.Flow
}

// joinDirections gives each flow the feedback that the other half of its connection carried.
func joinDirections(flows []*flow) {
	between := map[addressPair][]*flow{}
	for _, fl := range flows {
		if fl.requests != nil || fl.responses != nil {
			between[fl.key.addressPair] = append(between[fl.key.addressPair], fl)
		}
	}
	for _, back := range flows {
		if !back.hasAnswered && back.Sent.CNPs == 0 {
			continue
		}
		if forward := back.answers(between[addressPair{back.Dst, back.Src}]); forward != nil {
			if forward.Answered == nil {
				forward.Answered = new(fabric.Feedback)
			}
			forward.Answered.Add(back.Sent)
		}
	}
}

// answers picks the flow that fl gives feedback to, or nil if no one candidate is best. Packets name only their
// destination, so the clues are the sequence numbers, and then the UDP port, which Linux derives from both ends.
func (fl *flow) answers(candidates []*flow) (best *flow) {
	bestScore := 0
	for _, c := range candidates {
		score := 1
		if fl.hasAnswered && c.requests != nil {
			if c.requests.distance(fl.answered) > window {
				continue
			}
			score += 2
		}
		if c.srcPort == fl.srcPort {
			score++
		}
		if score > bestScore {
			best, bestScore = c, score
		} else if score == bestScore {
			best = nil
		}
	}
	return best
}
