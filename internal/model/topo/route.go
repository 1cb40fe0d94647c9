package topo

import (
	"slices"

	"rocectl/internal/model/fabric"
)

// Stage is one switch on a route, with every port by which equal-cost paths enter and leave it.
type Stage struct {
	Device  *fabric.Device
	In, Out []*fabric.Port
}

// Route returns the switches on all shortest paths between two host ports, by distance from the source.
// It is empty for ports cabled back to back, and reports false if the known links do not join them.
func (g *Graph) Route(from, to *fabric.Port) ([][]*Stage, bool) {
	distance := g.distancesTo(to)
	var level []*Stage
	enter := func(level []*Stage, in *fabric.Port) []*Stage {
		i := slices.IndexFunc(level, func(s *Stage) bool { return s.Device == in.Device })
		if i < 0 {
			i, level = len(level), append(level, &Stage{Device: in.Device})
		}
		level[i].In = append(level[i].In, in)
		return level
	}
	for _, cable := range from.Cables() {
		switch far := g.next(cable); {
		case far == nil:
		case isCableOf(far, to):
			return nil, true
		case distance[far.Device] > 0:
			level = enter(level, far)
		}
	}
	var route [][]*Stage
	for len(level) > 0 {
		var next []*Stage
		for _, stage := range level {
			for _, out := range stage.Device.Ports() {
				far := g.next(out)
				if far == nil {
					continue
				}
				if isCableOf(far, to) {
					stage.Out = append(stage.Out, out)
				} else if left := distance[far.Device]; left > 0 && left == distance[stage.Device]-1 {
					stage.Out, next = append(stage.Out, out), enter(next, far)
				}
			}
		}
		route, level = append(route, level), next
	}
	return route, len(route) > 0
}

// next returns the port at the far end of a link that is not known to be down.
func (g *Graph) next(p *fabric.Port) *fabric.Port {
	far, _ := g.Peer(p)
	if far.Port == nil || p.IsDown() || far.Port.IsDown() {
		return nil
	}
	return far.Port
}

func isCableOf(cable, p *fabric.Port) bool {
	return slices.ContainsFunc(p.Cables(), func(c *fabric.Port) bool { return c.Wire == cable.Wire })
}

// distancesTo counts, for each switch, the switches from it to the port, itself included.
func (g *Graph) distancesTo(to *fabric.Port) map[*fabric.Device]int {
	distance := map[*fabric.Device]int{}
	var queue []*fabric.Device
	visit := func(ports []*fabric.Port, hops int) {
		for _, p := range ports {
			if far := g.next(p); far != nil && far.Device.Kind == fabric.Switch && distance[far.Device] == 0 {
				distance[far.Device], queue = hops, append(queue, far.Device)
			}
		}
	}
	for visit(to.Cables(), 1); len(queue) > 0; queue = queue[1:] {
		visit(queue[0].Ports(), distance[queue[0]]+1)
	}
	return distance
}
