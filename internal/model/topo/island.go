package topo

import (
	"slices"

	"rocectl/internal/model/fabric"
)

// Island is a set of devices that cables join.
type Island struct {
	Number int // from 1
	// Closed says that the evidence shows where each of its live ports leads, so that no unseen cable joins it to another.
	Closed bool
}

// Islands gives each device's island by name, those that only a cable names too. A device with no known cable has none.
func (g *Graph) Islands(carries func(*fabric.Port) bool) map[string]Island {
	neighbors := map[string][]string{}
	leadsOn := map[string]bool{}
	for port := range g.snapshot.Ports() {
		if !carries(port) {
			continue
		}
		near := port.Place().Device
		for _, cable := range port.Cables() {
			far, cabled := g.Peer(cable)
			if !cabled {
				leadsOn[near] = leadsOn[near] || !cable.IsDown()
				continue
			}
			neighbors[near] = append(neighbors[near], far.Place.Device)
			neighbors[far.Place.Device] = append(neighbors[far.Place.Device], near)
			if far.Port == nil && !far.Station {
				leadsOn[far.Place.Device] = true
			}
		}
	}
	islands := map[string]Island{}
	for start := range neighbors {
		if islands[start].Number != 0 {
			continue
		}
		members := reachable(neighbors, start)
		island := Island{Number: len(islands) + 1, Closed: !slices.ContainsFunc(members, func(name string) bool { return leadsOn[name] })}
		for _, name := range members {
			islands[name] = island
		}
	}
	return islands
}

func reachable(neighbors map[string][]string, start string) []string {
	members, seen := []string{start}, map[string]bool{start: true}
	for i := 0; i < len(members); i++ {
		for _, next := range neighbors[members[i]] {
			if !seen[next] {
				seen[next] = true
				members = append(members, next)
			}
		}
	}
	return members
}
