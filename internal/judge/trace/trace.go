// Package trace follows a packet from one NIC to another over all equal-cost paths, and its CNP back.
package trace

import (
	"cmp"
	"fmt"
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/qos"
	"rocectl/internal/model/roce"
	"rocectl/internal/model/topo"
)

// Trace is what happens to RoCE between two ports.
type Trace struct {
	From fabric.Place `json:"from"`
	To   fabric.Place `json:"to"`
	// Packet is the IP size of the largest data packet.
	Packet roce.MTU `json:"packet_bytes"`
	// Routed says that the known cables join the two ports. If not, the switches between them are missing from the hops.
	Routed bool   `json:"routed"`
	Data   []*Hop `json:"hops"`
	CNP    []*Hop `json:"cnp_hops"`
	// Fault is the first hop at which the packet stops being lossless or stops fitting.
	Fault   *Hop     `json:"first_fault,omitzero"`
	Assumed []string `json:"assumed"`
	// Doubts says what the hops may not show.
	Doubts []string `json:"doubts"`
}

// Hop is the devices, at one distance from the sender, that treat the packet alike.
type Hop struct {
	Number int            `json:"hop"`
	In     []fabric.Place `json:"in"`  // empty at the sender
	Out    []fabric.Place `json:"out"` // empty at the receiver
	Treatment
	Problem  string           `json:"problem,omitzero"`
	Where    []fabric.Place   `json:"where,omitzero"` // the ports that have the problem
	Evidence []*fabric.Origin `json:"evidence,omitzero"`
}

// Treatment is what a hop does with the packet. A nil field is unknown.
type Treatment struct {
	DSCP     roce.DSCP      `json:"dscp"`
	Trust    *fabric.Trust  `json:"trust,omitzero"`
	Priority *roce.Priority `json:"priority,omitzero"`
	Queue    *roce.Queue    `json:"queue,omitzero"`
	Strict   bool           `json:"strict,omitzero"`
	Lossless *bool          `json:"lossless,omitzero"`
	// ECN is a switch's marking curve, "on" for a NIC that does its part, "off", or empty if unknown.
	ECN string    `json:"ecn,omitzero"`
	MTU *roce.MTU `json:"mtu,omitzero"`
}

// key is the same for treatments that are alike.
func (t Treatment) key() string {
	return fmt.Sprintf("%s %s %s %t %s %s %s", word(t.Trust), word(t.Priority), word(t.Queue), t.Strict, word(t.Lossless), t.ECN, word(t.MTU))
}

func word[T any](v *T) string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(*v)
}

// Unknown reports whether the evidence leaves open if the hop is lossless, or if the packet fits.
func (h *Hop) Unknown() bool { return h.Lossless == nil || h.MTU == nil }

// Run traces between two host ports. A nil dscp follows what the sender really sends, as far as that is known.
func Run(b *baseline.Baseline, from, to *fabric.Port, dscp *roce.DSCP) *Trace {
	t := &Trace{From: from.Place(), To: to.Place(), Assumed: []string{}}
	if sent := baseline.Marking.Read(b, from); dscp == nil && sent.Has() {
		dscp = &sent.Value
	} else if dscp == nil {
		dscp = new(cmp.Or(b.DSCP(from).Value, design.DefaultDSCP))
		t.assume("the sender's ToS is unknown, so DSCP %d is followed", *dscp)
	}
	payload := min(cmp.Or(from.Payload().Value, roce.MaxPayload), cmp.Or(to.Payload().Value, roce.MaxPayload))
	if !from.Payload().Has() || !to.Payload().Has() {
		t.assume("a NIC's MTU is unknown, so the RDMA MTU is taken as %d", payload)
	}
	gid, _ := from.RDMA.GIDs.Value.Best()
	t.Packet = payload.Packet(gid.Addr.Is6())

	out := &walk{b: b, dscp: *dscp, size: t.Packet}
	route, routed := b.Topo.Route(from, to)
	t.Routed, out.lossless = routed, meantLossless(b, from, to, route)
	t.Data = out.follow(from, route, to)
	if i := slices.IndexFunc(t.Data, func(h *Hop) bool { return h.Problem != "" }); i >= 0 {
		t.Fault = t.Data[i]
	}
	if h := t.offRoute(b, from, to); h != nil && (t.Fault == nil || h.Number < t.Fault.Number) {
		t.Fault = h
	}
	t.Doubts = doubts(b, route)

	back := &walk{b: b, dscp: design.DefaultCNPDSCP, cnp: true, data: t.Data[0].Priority}
	if own, want := to.Wire.Congestion.CNPDSCP, baseline.CNPDSCP.Want(b, to); own.Has() {
		back.dscp = own.Value
	} else {
		back.dscp = cmp.Or(want.Value, back.dscp)
		t.assume("the receiver's CNP DSCP is unknown, so %d is followed", back.dscp)
	}
	route, _ = b.Topo.Route(to, from)
	t.CNP = back.follow(to, route, from)
	return t
}

func (t *Trace) assume(format string, args ...any) {
	t.Assumed = append(t.Assumed, fmt.Sprintf(format, args...))
}

// meantLossless goes by the design, else by whether any port on the path runs PFC.
func meantLossless(b *baseline.Baseline, from, to *fabric.Port, route [][]*topo.Stage) bool {
	if want := baseline.PFC.Want(b, from); want.Source == baseline.Stated || want.Value != 0 {
		return want.Value != 0
	}
	ports := []*fabric.Port{from, to}
	for _, stage := range slices.Concat(route...) {
		ports = slices.Concat(ports, stage.In, stage.Out)
	}
	return !b.Direct(from) && slices.ContainsFunc(ports, func(p *fabric.Port) bool { return p.Wire.QoS.PFC.Value != 0 })
}

// walk is one packet's way along a route.
type walk struct {
	b        *baseline.Baseline
	dscp     roce.DSCP
	size     roce.MTU
	lossless bool // it is meant to be
	cnp      bool
	data     *roce.Priority // in which a CNP's data travels
	sent     *roce.Priority // by the sender
	hops     []*Hop
	like     map[string]*Hop
}

func (w *walk) follow(from *fabric.Port, route [][]*topo.Stage, to *fabric.Port) []*Hop {
	w.like = map[string]*Hop{}
	for _, cable := range from.Cables() {
		w.pass(1, nil, cable)
	}
	w.sent = w.hops[0].Priority
	for i, level := range route {
		for _, stage := range level {
			for _, in := range stage.In {
				for _, out := range stage.Out {
					w.pass(i+2, in, out)
				}
			}
		}
	}
	for _, cable := range to.Cables() {
		w.pass(len(route)+2, cable, nil)
	}
	for _, h := range w.hops {
		for _, places := range []*[]fabric.Place{&h.In, &h.Out, &h.Where} {
			slices.SortFunc(*places, fabric.Place.Compare)
			*places = slices.Compact(*places)
		}
	}
	return w.hops
}

// pass takes the packet through a device, in by one port and out by another. A NIC has only one of the two.
func (w *walk) pass(number int, in, out *fabric.Port) {
	ingress, egress := cmp.Or(in, out), cmp.Or(out, in)
	priority := qos.Classify(ingress, qos.Packet{DSCP: w.dscp})
	t := Treatment{DSCP: w.dscp, Trust: ingress.Wire.QoS.Trust.Pointer(), Priority: priority.Pointer()}
	var problem string
	var culprit *fabric.Port
	var origin *fabric.Origin
	blame := func(p *fabric.Port, at *fabric.Origin, format string, args ...any) {
		if culprit == nil {
			culprit, origin, problem = p, at, fmt.Sprintf(format, args...)
		}
	}
	if ingress.MTU().Has() && egress.MTU().Has() {
		t.MTU = new(min(ingress.MTU().Value, egress.MTU().Value))
	}
	for _, p := range []*fabric.Port{ingress, egress} {
		if mtu := p.MTU(); p.IsDown() {
			blame(p, p.Up().Origin, "the link is down")
		} else if mtu.Has() && mtu.Value < w.size {
			t.MTU = &mtu.Value
			blame(p, mtu.Origin, "the packet does not fit MTU %d", mtu.Value)
		}
	}
	if priority.Has() {
		arriving, leaving := qos.Egress(ingress, priority.Value), qos.Egress(egress, priority.Value)
		t.Queue, t.Strict, t.ECN = leaving.Queue.Pointer(), leaving.Schedule.Value.Strict, ecn(in, out, priority.Value)
		if arriving.Lossless.Has() && leaving.Lossless.Has() {
			t.Lossless = new(arriving.Lossless.Value && leaving.Lossless.Value)
		}
		moved := w.sent != nil && *w.sent != priority.Value
		for i, lossless := range []fabric.Fact[bool]{arriving.Lossless, leaving.Lossless} {
			switch p := []*fabric.Port{ingress, egress}[i]; {
			case !w.lossless || !lossless.Has() || lossless.Value:
			case moved || in == nil && p.Wire.QoS.PFC.Value != 0:
				t.Lossless = new(false)
				blame(ingress, priority.Origin, "DSCP %d takes priority %d, which is not lossless", w.dscp, priority.Value)
			default:
				t.Lossless = new(false)
				blame(p, lossless.Origin, "priority %d has no PFC", priority.Value)
			}
		}
		if room, _ := w.b.Headroom(ingress); room.Short && w.lossless && arriving.Lossless.Value {
			t.Lossless = new(false)
			blame(ingress, ingress.Wire.QoS.Headroom.Origin, "headroom is too small for what arrives after a pause")
		}
		if moved && w.lossless && w.hops[0].Problem == "" {
			blame(ingress, priority.Origin, "the priority changes from %d to %d, so pauses miss it", *w.sent, priority.Value)
		}
		if w.cnp && w.data != nil && *w.data == priority.Value && priority.Value != 0 {
			blame(ingress, priority.Origin, "CNPs wait in the data's priority")
		}
	}
	key := fmt.Sprint(number, t.key(), problem)
	h := w.like[key]
	if h == nil {
		h = &Hop{Number: number, Treatment: t, Problem: problem, In: []fabric.Place{}, Out: []fabric.Place{}}
		if w.like[key], w.hops = h, append(w.hops, h); origin != nil {
			h.Evidence = []*fabric.Origin{origin}
		}
	}
	h.In, h.Out, h.Where = with(h.In, in), with(h.Out, out), with(h.Where, culprit)
}

func with(places []fabric.Place, p *fabric.Port) []fabric.Place {
	if p == nil {
		return places
	}
	return append(places, p.Place())
}

// ecn says how a hop takes part in congestion control: a sender reacts, a switch marks, a receiver notifies.
func ecn(in, out *fabric.Port, priority roce.Priority) string {
	var part fabric.Fact[bool]
	switch {
	case in == nil:
		part = out.Wire.Congestion.React[priority]
	case out == nil:
		part = in.Wire.Congestion.Notify[priority]
	default:
		curve := qos.Egress(out, priority).ECN
		if curve.Has() {
			return curve.Value.String()
		}
		if !curve.Unknown() {
			return fabric.Off
		}
	}
	if !part.Has() {
		return ""
	}
	return fabric.OnOff(part.Value)
}
