package fakefleet

import (
	"math"
	"slices"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

const (
	maxUse = 0.92 // of line rate in data, as small packets take the rest for headers

	headerBytes, ackBytes, cnpBytes = 62, 66, 78 // as counters see them, without preamble and gap
	packetsPerAck, packetsPerWrite  = 32, 128

	tailDrop     = 4e-3 // the share that a busy lossy queue drops
	overrun      = 4e-4 // the share that a busy switch port drops when it cannot pause its peer
	nicOverrun   = 1e-5 // the same, of a NIC
	dropsPerGap  = 4    // queues drop in bursts
	cnpsPerMark  = 0.55
	stuckRetries = 2  // in one interval: NCCL waits 4.3 s for an acknowledgement
	stuckWindow  = 64 // packets sent again at each retry
)

// flow is what one NIC sends to another over one path, in one interval.
type flow struct {
	path    []*port // the ports that it leaves by, its NIC first
	packets float64
	payload float64 // bytes in each
}

func (w flow) src() *port { return w.path[0] }
func (w flow) dst() *port { return w.path[len(w.path)-1].peer }

// reversed returns the way back, which acknowledgements and CNPs take.
func (w flow) reversed() []*port {
	back := make([]*port, len(w.path))
	for i, p := range w.path {
		back[len(back)-1-i] = p.peer
	}
	return back
}

// run fills in every port's counts.
func (f *Fleet) run() {
	flows := f.flows()
	for _, w := range flows {
		for _, p := range w.path {
			p.use += w.packets * (w.payload + headerBytes) / (p.speed.BytesPerSecond() * interval.Seconds())
		}
	}
	devices := slices.Concat(f.hosts, f.switches)
	for _, d := range devices {
		for _, p := range d.ports {
			f.congest(p)
		}
	}
	f.spreadPauses(flows)
	for _, w := range flows {
		f.deliver(w)
	}
	for _, d := range devices {
		for _, p := range d.ports {
			f.countPauses(p)
			f.age(p)
		}
		f.warm(d.gpus)
	}
}

// flows lists the job's traffic. On its rail, each NIC sends equally to the hosts 1, 2, 4, … places after it.
func (f *Fleet) flows() []flow {
	var steps []int
	for step := 1; step < len(f.hosts); step *= 2 {
		steps = append(steps, step)
	}
	bytes := f.Load * f.pace * nicSpeed.BytesPerSecond() * interval.Seconds() / float64(len(steps))
	var flows []flow
	for i, h := range f.hosts {
		for rail, src := range h.ports {
			for _, step := range steps {
				dst := f.hosts[(i+step)%len(f.hosts)].ports[rail]
				payload := float64(min(src.mtu, dst.mtu).Payload())
				flows = append(flows, f.spread(paths(src, dst), bytes/payload*f.between(0.995, 1.005), payload)...)
			}
		}
	}
	return flows
}

func paths(src, dst *port) [][]*port {
	switch {
	case src.peer == dst:
		return [][]*port{{src}}
	case src.peer.device == dst.peer.device:
		return [][]*port{{src, dst.peer}}
	}
	var all [][]*port
	for i, up := range src.peer.uplinks {
		if down := dst.peer.uplinks[i].peer; down.device == up.peer.device {
			all = append(all, []*port{src, up, down, dst.peer})
		}
	}
	return all
}

// spread deals packets over equal paths: evenly under adaptive routing, and roughly so when many queue pairs are hashed.
func (f *Fleet) spread(paths [][]*port, packets, payload float64) []flow {
	unevenness := 0.4
	if f.Profile == design.SpectrumX {
		unevenness = 0.01
	}
	flows, sum := make([]flow, len(paths)), 0.0
	for i, path := range paths {
		flows[i] = flow{path, f.between(1-unevenness, 1+unevenness), payload}
		sum += flows[i].packets
	}
	for i := range flows {
		flows[i].packets *= packets / sum
	}
	return flows
}

// bursts returns a factor about 1 that differs widely from port to port.
func (f *Fleet) bursts() float64 { return math.Exp(f.between(-1.5, 1.5)) }

// congest sets the marks and pauses that a port's load brings when nothing is wrong.
func (f *Fleet) congest(p *port) {
	busy := p.use * p.use
	if !p.isNIC() && p.marks() {
		p.marking = 4e-3 * busy * f.bursts()
	}
	p.paused = 5e-3 * busy * f.bursts()
	if p.peer.isNIC() {
		p.paused = max(p.paused/10, p.peer.holds)
	}
}

func (p *port) marks() bool { return p.ecn != fabric.ECN{} && p.ecn != lateECN }

// spreadPauses pushes back on whatever feeds a blocked port, and less on what shares a link with those flows.
func (f *Fleet) spreadPauses(flows []flow) {
	for _, w := range flows {
		for i, p := range w.path[1:] {
			if !p.marks() { // PFC alone holds its queue
				w.path[i].paused = max(w.path[i].paused, 0.05*p.use*f.between(0.5, 1))
			}
		}
		if holds := w.dst().holds; holds > 0 {
			for _, p := range slices.Backward(w.path[:len(w.path)-1]) {
				holds *= f.between(0.85, 0.95)
				p.paused = max(p.paused, holds)
			}
		}
	}
	const blocked = 0.45
	for _, w := range flows {
		if at := slices.IndexFunc(w.path, func(p *port) bool { return p.paused > blocked }); at > 0 {
			for _, p := range w.path[:at] {
				p.paused = max(p.paused, w.path[at].paused*f.between(0.1, 0.4))
			}
		}
	}
}

// classify returns the class that a port gives to a packet that enters its device.
func (f *Fleet) classify(p *port, dscp roce.DSCP) class {
	switch {
	case p.isNIC() && !p.trustDSCP:
		return lossy
	case dscp == cnpClass.DSCP:
		return notice
	case dscp == f.RoCE.DSCP && !p.remapped:
		return data
	}
	return lossy
}

func (p *port) dscp() roce.DSCP { return roce.DSCP(max(p.tos, 0) >> 2) }

// cross counts packets over one link.
func (f *Fleet) cross(p *port, dscp roce.DSCP, packets, size float64) {
	out, in := f.classify(p, dscp), f.classify(p.peer, dscp)
	p.rise[txPackets.of(out)] += packets
	p.rise[txBytes.of(out)] += packets * size
	p.peer.rise[rxPackets.of(in)] += packets
	p.peer.rise[rxBytes.of(in)] += packets * size
}

// deliver counts a flow at every hop, and then its acknowledgements and CNPs on their way back.
func (f *Fleet) deliver(w flow) {
	src, dst, dscp := w.src(), w.dst(), w.src().dscp()
	if f.stuck(w) {
		return
	}
	packets, marked, events := w.packets, 0.0, 0.0
	drop := func(counter *float64, share, perGap float64) {
		lost := packets * share
		*counter += lost
		packets, events = packets-lost, events+lost/perGap
		f.erratic = f.erratic || lost > 0
	}
	for _, p := range w.path {
		out, in := f.classify(p, dscp), f.classify(p.peer, dscp)
		if !p.isNIC() && out == lossy {
			drop(&p.rise[txDrops.of(out)], tailDrop*p.use*f.between(0.5, 1.5), dropsPerGap)
		}
		if out == data || p.system == cumulusLinux { // whose profile marks class 0 too
			p.rise[txMarks.of(out)] += packets * p.marking
			marked += packets * p.marking
		}
		f.cross(p, dscp, packets, w.payload+headerBytes)
		drop(&p.peer.rise[crcErrors], p.peer.damage, 1)
		switch held := p.globalPause && p.peer.globalPause || out == data && in == data && p.pfc && p.peer.pfc; {
		case !held && p.peer.isNIC():
			drop(&p.peer.rise[rxDrops.of(in)], nicOverrun*p.use*f.bursts(), dropsPerGap)
		case !held && in == data:
			drop(&p.peer.rise[rxDrops.of(in)], overrun*p.use*f.bursts(), dropsPerGap)
		}
	}
	cnps := marked * cnpsPerMark
	dst.rise[writes] += packets / packetsPerWrite
	dst.rise[marksSeen] += marked
	dst.rise[cnpsSent] += cnps
	src.rise[cnpsHandled] += cnps
	dst.rise[gaps] += events
	src.rise[naks] += events
	// A lost tail leaves no gap to report, so the sender's own timers find it.
	src.rise[retransmits] += events / 8
	src.rise[timeouts] += events / 2000
	dst.rise[duplicates] += events / 50
	if f.Profile == design.SpectrumX && len(w.path) > 2 { // sprayed packets overtake each other, and are placed all the same
		dst.rise[gaps] += packets * 1e-3
	}
	for _, p := range w.reversed() {
		f.cross(p, dst.dscp(), packets/packetsPerAck+events, ackBytes)
		f.cross(p, cnpClass.DSCP, cnps, cnpBytes)
	}
}

// stuck counts the retries of a flow whose packets do not fit a hop, and reports whether it is one.
func (f *Fleet) stuck(w flow) bool {
	small := func(p *port) bool { return float64(p.mtu) < w.payload }
	at := slices.IndexFunc(w.path, func(p *port) bool { return small(p) || small(p.peer) })
	if at < 0 || f.Load == 0 {
		return false
	}
	const packets = stuckRetries * stuckWindow
	w.src().rise[timeouts] += stuckRetries
	narrow := w.path[at]
	if !small(narrow) {
		narrow, at = narrow.peer, at+1
	}
	narrow.rise[tooBig] += packets
	for _, p := range w.path[:at] {
		f.cross(p, w.src().dscp(), packets, w.payload+headerBytes)
	}
	return true
}

// countPauses counts the frames by which a port's peer stops it.
func (f *Fleet) countPauses(p *port) {
	if !p.peer.pfc && !p.peer.globalPause || p.peer.isNIC() && p.peer.pfc && !p.peer.trustDSCP {
		return
	}
	if f.classify(p.peer, f.RoCE.DSCP) == data && p.rise[txPackets.of(data)] == 0 && p.peer.holds == 0 || p.peer.remapped {
		return // nothing fills the lossless buffer
	}
	micros := p.paused * float64(interval.Microseconds())
	// A queue that fills and drains sends a stop and a resume every few microseconds. A stalled NIC only renews its pause.
	frames := micros / f.between(3, 9)
	if p.peer.stalls {
		const renewal, stall = 42, 90_000
		frames, p.peer.rise[stormWarnings] = micros/renewal, micros/stall
	}
	p.peer.rise[txPauses], p.peer.rise[txPauseMicros], p.rise[rxPauses] = frames, micros, frames
	if p.pfc && p.peer.pfc || p.globalPause && p.peer.globalPause {
		p.rise[rxPauseMicros] = micros
	}
}

// age gives a NIC the FEC repairs of any fast link, and some errors from long ago that no longer rise.
func (f *Fleet) age(p *port) {
	bitErrorRate := 1e-9 * f.bursts()
	if p.damage > 0 {
		bitErrorRate = 2e-4
	}
	p.rise[repairedBits] = bitErrorRate * 8 * p.speed.BytesPerSecond() * interval.Seconds()
	p.rise[symbolErrors] = 3 * p.rise[crcErrors]
	p.past[repairedBits] = f.between(1e7, 1e9)
	p.past[linkDowns] = float64(f.random.IntN(3))
	if f.random.IntN(8) == 0 {
		p.past[gaps], p.past[naks], p.past[timeouts] = f.between(0, 400), f.between(0, 400), f.between(0, 12)
	}
}

// warm sets the clocks of healthy GPUs, of which some reach their power limit under load.
func (f *Fleet) warm(gpus []gpu) {
	for i := range gpus {
		switch g := &gpus[i]; {
		case g.reasons != 0:
		case f.Load*f.pace == 0:
			*g = gpu{345, 29 + f.random.IntN(8), fabric.ThrottleIdle}
		case f.random.IntN(5) == 0:
			*g = gpu{maxClockMHz - 15*(1+f.random.IntN(10)), 62 + f.random.IntN(12), fabric.ThrottlePowerCap}
		default:
			*g = gpu{maxClockMHz, 55 + f.random.IntN(15), 0}
		}
	}
}
