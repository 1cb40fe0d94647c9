package engine

import "rocectl/internal/model/roce"

// Room is how deep a marking queue can grow before its switch pauses or, in a lossy priority, drops.
// Thresholds are dynamic, so that depends on how many ports draw on the shared pool.
type Room struct {
	Alone   roce.Bytes // with one port congested
	Crowded roce.Bytes // with every port congested at once
}

// MarkingRoom returns the least room of any queue that marks. ok is false if none does.
// Call it before Run. Ports with credits never pause or drop, and are left out.
func (s *Sim) MarkingRoom() (room Room, ok bool) {
	room = Room{MaxBuffer, MaxBuffer}
	for _, sw := range s.switches {
		var linked []*port
		for _, id := range sw.ports {
			if p := &s.ports[id]; p.peer != noPort && p.credits == 0 {
				linked = append(linked, p)
			}
		}
		for _, p := range linked {
			for priority := range uint8(roce.Priorities) {
				if p.marking&bit(p.queue[priority]) == 0 {
					continue
				}
				alpha := p.config.DropAlpha
				if p.sendPause&bit(priority) != 0 {
					alpha = p.config.PauseAlpha
				}
				// Each of n ports holds x = alpha * (pool - n*x).
				share := func(n int) roce.Bytes { return roce.Bytes(alpha * float64(sw.free) / (1 + alpha*float64(n))) }
				room, ok = Room{min(room.Alone, share(1)), min(room.Crowded, share(len(linked)))}, true
			}
		}
	}
	return room, ok
}
