package page

import (
	"slices"

	"rocectl/internal/base/hostlist"
)

const (
	// blockHosts is how many hosts stand side by side. A map of no more has a named row for each.
	blockHosts = 32
	// denseHosts is the most hosts that fit a screen before cells must shrink.
	denseHosts = 512
	// maxOdd is the most hosts in one state that are ringed and named.
	maxOdd = 24
)

// Heat is a map of hosts by rails.
type Heat struct {
	Rails  []string
	Hosts  []*Host
	Layers []string // the figures that cells have, each with its unit
	Notes  []string // what cells say when they are chosen
}

// Host is a host's cells, one for each rail.
type Host struct {
	Name  string
	Cells []Cell
	Odd   State // set by Heat.Blocks on one of the few in that state
}

// Cell is one NIC.
type Cell struct {
	State  State
	Port   string // if the rail's name does not tell it
	Note   int    // an index into Heat.Notes
	Values string // one for each layer, with commas between; an empty one is unknown
}

// Size names the scale at which the map is drawn.
func (h *Heat) Size() string {
	switch {
	case len(h.Hosts) <= blockHosts:
		return "roomy"
	case len(h.Hosts) <= denseHosts:
		return "dense"
	}
	return "dense tiny"
}

// Tally is how many cells are in a state.
type Tally struct {
	State State
	Count int
}

// Legend returns the states that occur, the worst first.
func (h *Heat) Legend() []Tally {
	var counts [states]int
	for _, host := range h.Hosts {
		for _, c := range host.Cells {
			counts[c.State]++
		}
	}
	var legend []Tally
	for s, n := range slices.Backward(counts[:]) {
		if n > 0 {
			legend = append(legend, Tally{State(s), n})
		}
	}
	return legend
}

// HostBlock is hosts that are drawn together.
type HostBlock struct {
	Name  string // of the hosts that stand out, else of all
	Odd   State
	Hosts []*Host
}

// Blocks groups the hosts, and marks those that are among the few with a fault, a warning or too little evidence.
func (h *Heat) Blocks() []HostBlock {
	for _, s := range []State{Unknown, Warning, Fault} {
		have := slices.DeleteFunc(slices.Clone(h.Hosts), func(host *Host) bool {
			return !slices.ContainsFunc(host.Cells, func(c Cell) bool { return c.State == s })
		})
		if len(have) <= maxOdd {
			for _, host := range have {
				host.Odd = s
			}
		}
	}
	var blocks []HostBlock
	for hosts := range slices.Chunk(h.Hosts, blockHosts) {
		block, names := HostBlock{Hosts: hosts}, map[State][]string{}
		for _, host := range hosts {
			block.Odd, names[host.Odd] = max(block.Odd, host.Odd), append(names[host.Odd], host.Name)
		}
		block.Name = hostlist.Fold(names[block.Odd])
		blocks = append(blocks, block)
	}
	return blocks
}
