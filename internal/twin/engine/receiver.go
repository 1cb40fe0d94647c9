package engine

import "math"

func (s *Sim) receiveData(q *queuePair, pkt *packet) {
	s.stats.ReceivedBytes += s.payload(pkt)
	var echo uint8
	if pkt.flags&flagCE != 0 {
		echo = s.notify(q, pkt)
	}
	answer := pkt.flags&flagAckMe|echo != 0
	switch {
	case pkt.psn == q.expected:
		q.expected++
		q.inGap = false
		for q.hasArrived(q.expected) {
			q.expected++
			answer = true
		}
	case pkt.psn < q.expected || q.hasArrived(pkt.psn):
		if q.cross {
			return
		}
		q.dst.nic.counters.Duplicates++
	case q.selective:
		s.placeEarly(q, pkt.psn)
	default:
		s.discardEarly(q)
		answer = echo != 0
	}
	if answer {
		s.reply(q, ackFrame, q.expected, 0, echo)
	}
	if q.expected >= q.deliverAt {
		q.deliver()
	}
}

func (q *queuePair) deliver() {
	for int(q.delivering) < len(q.messages) {
		if q.deliverAt = q.messages[q.delivering].end; q.deliverAt > q.expected {
			return
		}
		q.delivering++
		q.observer.Delivered()
	}
}

// notify answers a congestion mark. It returns the flag for this packet's ACK, if that is how the NIC answers.
func (s *Sim) notify(q *queuePair, pkt *packet) uint8 {
	n := q.dst.nic
	n.counters.MarkedPackets++
	if uint8(n.Notify)&bit(pkt.priority) == 0 || s.now < q.notifyAt {
		return 0
	}
	q.notifyAt = s.now + n.CNPInterval
	n.counters.CNPsSent++
	s.stats.CNPs++
	if n.EchoMarks {
		return flagCE
	}
	s.reply(q, cnpFrame, 0, 0, 0)
	return 0
}

// discardEarly is go-back-N's answer to a packet beyond a gap: one NAK per gap.
func (s *Sim) discardEarly(q *queuePair) {
	counters := &q.dst.nic.counters
	counters.OutOfOrder++
	if !q.inGap {
		q.inGap = true
		counters.SequenceGaps++
		s.reply(q, nakFrame, q.expected, 0, 0)
	}
}

func (q *queuePair) hasArrived(psn uint32) bool {
	return q.selective && int(psn/64) < len(q.arrived) && q.arrived[psn/64]&(1<<(psn%64)) != 0
}

// placeEarly keeps a packet beyond a gap, and asks once for each run of packets that has fallen out
// of the reorder window. If the repair is lost too, the sender's timeout takes over.
func (s *Sim) placeEarly(q *queuePair, psn uint32) {
	n := q.dst.nic
	n.counters.OutOfOrder++
	for int(psn/64) >= len(q.arrived) {
		q.arrived = append(q.arrived, 0)
	}
	q.arrived[psn/64] |= 1 << (psn % 64)

	horizon := psn - min(psn, uint32(n.ReorderWindow))
	for q.examined = max(q.examined, q.expected); q.examined < horizon; {
		first := q.examined
		for q.examined < horizon && !q.hasArrived(q.examined) && q.examined-first < math.MaxUint16 {
			q.examined++
		}
		if q.examined == first {
			q.examined++
			continue
		}
		n.counters.SequenceGaps++
		s.reply(q, nakFrame, first, uint16(q.examined-first), 0)
	}
}
