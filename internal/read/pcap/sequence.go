package pcap

import "time"

const (
	psnMask = 1<<24 - 1
	// window is how far back it is remembered which sequence numbers were seen: 32 MiB of full packets.
	window = 8192
	// A longer jump than these is taken for a new connection that reuses the queue pair's number.
	maxRewind = 1 << 17
	maxSkip   = 1 << 20

	// twinWindow and twinDelay bound how far apart a capture records one packet twice.
	twinWindow = 16
	twinDelay  = time.Millisecond
)

// psnDistance returns how far a is ahead of b, allowing for the wrap at 24 bits.
func psnDistance(a, b uint32) int64 { return int64(int32((a-b)<<8) >> 8) }

// sequence follows one run of packet sequence numbers. Positions are the numbers unwrapped.
type sequence struct {
	first, highest int64
	seen           [window / 64]uint64
	// excused is set by a read request, which takes a number for each packet of its response.
	excused bool

	distinct, gaps, late, unseen, repeats int64

	recent [twinWindow]sighting
	// twins counts the repeats that look like the capture's doing, and twinned the packets that have one.
	twins, twinned int64
}

type sighting struct {
	at      time.Duration
	psn     uint32
	id      uint16
	twinned bool
}

// add takes the next packet, and reports whether its number is new.
func (s *sequence) add(f *frame, at time.Duration) bool {
	ahead := psnDistance(f.psn, uint32(s.highest))
	if s.distinct == 0 || ahead > maxSkip || ahead < -maxRewind {
		s.first, s.highest, s.seen, ahead = int64(f.psn), int64(f.psn)-1, [window / 64]uint64{}, 1
	}
	position := s.highest + ahead
	word, bit := s.slot(position)
	switch {
	case ahead > 0:
		s.advance(position, f.opcode)
	case ahead <= -window || *word&bit != 0:
		s.repeat(f, at)
		return false
	case position > s.first:
		s.late++
		s.unseen = max(s.unseen-1, 0)
	default:
		s.late++
	}
	*word |= bit
	s.distinct++
	s.recent[f.psn%twinWindow] = sighting{at: at, psn: f.psn, id: f.id}
	return true
}

func (s *sequence) slot(position int64) (word *uint64, bit uint64) {
	i := uint64(position) % window
	return &s.seen[i/64], 1 << (i % 64)
}

func (s *sequence) advance(position int64, opcode Opcode) {
	skipped := position - s.highest - 1
	// Responses share their numbers with the peer's other requests, so a new response may begin anywhere.
	if op := opcode.operation(); skipped > 0 && !s.excused && op != ReadFirst && op != ReadOnly {
		s.gaps++
		s.unseen += skipped
	}
	for p := position - min(skipped, window); p < position; p++ {
		word, bit := s.slot(p)
		*word &^= bit
	}
	s.highest, s.excused = position, opcode.operation() == ReadRequest
}

func (s *sequence) repeat(f *frame, at time.Duration) {
	s.repeats++
	last := &s.recent[f.psn%twinWindow]
	if last.psn != f.psn || last.id != f.id || (at-last.at).Abs() > twinDelay {
		*last = sighting{at: at, psn: f.psn, id: f.id, twinned: true}
		return
	}
	s.twins++
	if !last.twinned {
		last.twinned = true
		s.twinned++
	}
}

// copies returns the repeats that the capture made. Capturing on "any", or mirroring both directions
// of a switch, doubles nearly every packet at once, which no retransmission does.
func (s *sequence) copies() int64 {
	const fewest = 4
	if s.twinned >= fewest && s.twinned*10 >= s.distinct*8 {
		return s.twins
	}
	return 0
}

// distance returns how far psn lies outside the numbers that the sequence has covered.
func (s *sequence) distance(psn uint32) int64 {
	ahead := psnDistance(psn, uint32(s.highest))
	return max(ahead, s.first-(s.highest+ahead), 0)
}
