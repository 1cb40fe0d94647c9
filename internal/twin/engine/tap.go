package engine

import (
	"fmt"

	"rocectl/internal/model/roce"
)

// Tap sees every frame on one link, both ways, in the order that they start.
type Tap struct {
	Port  End // either end of the link
	Frame func(Frame)
}

// FrameKind says what a frame is.
type FrameKind uint8

// The kinds of frame.
const (
	Data  = FrameKind(dataFrame)
	Ack   = FrameKind(ackFrame)
	Nak   = FrameKind(nakFrame)
	CNP   = FrameKind(cnpFrame)
	Pause = FrameKind(pauseFrame)
)

// Frame is one frame as it starts on a tapped link.
type Frame struct {
	At     Time
	Kind   FrameKind
	Sender End        // the end of the link that it leaves
	Size   roce.Bytes // with its FCS, without the gap

	// Of a pause frame: the priorities that it speaks of, and which of those must stop.
	Subjects, Stopped roce.PrioritySet

	// Of all others.
	Src, Dst   End // NICs
	QP         QP  // one number for both directions
	SourcePort uint16
	PSN        uint32 // from 0, unwrapped. ACK: the last one received in order. NAK: the first one wanted
	DSCP       roce.DSCP
	ECT, CE    bool

	// Of data.
	Payload     roce.Bytes
	First, Last bool // of its message
	Cross       bool // it is CrossTraffic, not RoCE
}

func (s *Sim) attachTap() error {
	if s.options.Tap == nil {
		return nil
	}
	id, ok := s.index[s.options.Tap.Port]
	if !ok || s.ports[id].peer == noPort {
		return fmt.Errorf("cannot tap %s: there is no such port with a link that is up", s.options.Tap.Port)
	}
	for _, p := range []*port{&s.ports[id], &s.ports[s.ports[id].peer]} {
		p.tapped, p.watched = true, true
	}
	return nil
}

func (s *Sim) tap(p *port, pkt *packet) {
	f := Frame{At: s.now, Kind: FrameKind(pkt.kind), Sender: p.name, Size: roce.Bytes(pkt.size)}
	if pkt.kind == pauseFrame {
		f.Subjects, f.Stopped = roce.PrioritySet(pkt.qp), roce.PrioritySet(pkt.psn)
		s.options.Tap.Frame(f)
		return
	}
	q := s.qps[pkt.qp]
	f.Src, f.Dst, f.QP, f.SourcePort, f.PSN = q.dst.name, q.src.name, QP(q.id), q.sourcePort, pkt.psn
	f.DSCP = roce.DSCP(pkt.dscp)
	switch pkt.kind {
	case ackFrame:
		f.PSN--
	case dataFrame:
		f.Src, f.Dst, f.Payload = f.Dst, f.Src, roce.Bytes(s.payload(pkt))
		f.ECT, f.CE, f.Cross = pkt.flags&flagECT != 0, pkt.flags&flagCE != 0, q.cross
		_, f.Last = q.findPacket(pkt.psn)
		f.First = pkt.psn == 0 || q.sending > 0 && q.messages[q.sending-1].end == pkt.psn
	}
	s.options.Tap.Frame(f)
}
