package engine

// warmBatch is how many of a lane's events are looked at ahead, at a time.
const warmBatch = 32

// warm reads what a lane's next events will touch. Handling them one by one would wait for each cache miss
// in turn; here the reads do not depend on each other, so the processor overlaps them. It changes no result.
func (s *Sim) warm(lane *ring[event]) {
	var sum uint32
	n := min(lane.len(), warmBatch)
	if lane.at(0).kind == wireFree {
		for i := range n {
			p := &s.ports[lane.at(i).port]
			sum += p.id + p.usualClass.queue.head
		}
		for i := range n {
			if queue := &s.ports[lane.at(i).port].usualClass.queue; len(queue.slots) > 0 {
				sum += queue.at(0).port + queue.at(1).port
			}
		}
	} else if len(s.paths) > 0 {
		for i := range n {
			e := lane.at(i)
			in, out := &s.ports[e.port], s.egressOrAny(e.route)
			sum += in.id + in.usualClass.rxBytes + out.id + out.usualClass.txBytes
		}
		for i := range n {
			if queue := &s.egressOrAny(lane.at(i).route).usualClass.queue; len(queue.slots) > 0 {
				sum += queue.at(queue.len()).port
			}
		}
	}
	s.warmth += sum
}

// egressOrAny is the port that a packet is pinned to next. Where it has none, any port will do.
func (s *Sim) egressOrAny(route uint32) *port {
	return &s.ports[min(int(s.paths[min(int(route), len(s.paths)-1)]), len(s.ports)-1)]
}
