package nos

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// Tally gathers a block's counters into one sample for each port.
type Tally struct {
	Block *block.Block
	// samples holds the place of each port's sample for this block.
	samples map[*fabric.Interface]int
}

// NewTally returns a Tally that changes nothing until it is given a counter.
func NewTally(b *block.Block) Tally { return Tally{b, map[*fabric.Interface]int{}} }

// Add adds a counter to the port's sample, which begins at the line of its first counter.
func (t Tally) Add(port *fabric.Interface, l block.Line, name string, n uint64) {
	at, begun := t.samples[port]
	if !begun {
		at = len(port.Samples)
		t.samples[port] = at
		port.Samples = append(port.Samples, t.Block.Sample(l, nil))
	}
	port.Samples[at].Counters.Add(name, n)
}

// LinkDowns returns how many of a link's changes of state took it down. They alternate, and the last gave its state now.
func LinkDowns(changes uint64, up bool) uint64 {
	if up {
		return changes / 2
	}
	return changes - changes/2
}
