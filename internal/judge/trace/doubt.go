package trace

import (
	"slices"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/topo"
)

// offRoute returns a fault that is at no port of the route: an end's switch port that is down, which leaves no route,
// or a gateway that the packet does not fit. It is nil if there is none.
func (t *Trace) offRoute(b *baseline.Baseline, from, to *fabric.Port) *Hop {
	for i, ends := range [][2]*fabric.Port{{from, to}, {to, from}} {
		h := &Hop{Number: max(2, i*(t.Data[len(t.Data)-1].Number-1)), In: []fabric.Place{}, Out: []fabric.Place{}}
		h.DSCP = t.Data[0].DSCP
		if far, _ := b.Topo.Peer(ends[0]); !t.Routed && far.Port != nil && far.Port.IsDown() {
			h.Problem, h.Where, h.Evidence = "the link is down", []fabric.Place{far.Place}, far.Port.Up().Or(far.Port.Wire.Enabled).Origins()
			return h
		}
		if gateway, found := b.Topo.Gateway(ends[0]); found && gateway.Routes(ends[1]) && gateway.MTU.Has() && gateway.MTU.Value < t.Packet {
			h.Problem, h.Where, h.Evidence, h.MTU = "the packet does not fit the gateway's MTU", []fabric.Place{gateway.Place}, gateway.MTU.Origins(), gateway.MTU.Pointer()
			return h
		}
	}
	return nil
}

// doubts says what the hops leave out: switches that join two on the route but gave no evidence, and QoS lines that were not understood.
func doubts(b *baseline.Baseline, route [][]*topo.Stage) []string {
	all := []string{}
	var unseen, unread []string
	firstAt := map[string]int{}
	for depth, level := range route {
		for _, stage := range level {
			if slices.ContainsFunc(b.Snapshot.Problems, func(p *fabric.Problem) bool {
				return p.Kind == fabric.Skipped && b.Snapshot.Device(p.Device) == stage.Device
			}) {
				unread = append(unread, stage.Device.Name)
			}
			for _, port := range stage.Device.Ports() {
				name, lacking := b.UnseenSwitch(port)
				if !lacking {
					continue
				}
				if at, seen := firstAt[name]; !seen {
					firstAt[name] = depth
				} else if depth-at >= 2 {
					unseen = append(unseen, name)
				}
			}
		}
	}
	if unseen != nil {
		all = append(all, "paths through "+hostlist.Fold(unseen)+" are not in the evidence")
	}
	if unread != nil {
		all = append(all, "a QoS line of "+hostlist.Fold(unread)+" was not understood, and may rewrite or reclassify the packet")
	}
	return all
}
