package traffic

import (
	"cmp"
	"maps"
	"slices"
)

// Pair is one direction between two NICs of a rail.
type Pair struct{ From, To *NIC }

// CrossesSpines reports whether the two are known to be on different leaves.
func (p Pair) CrossesSpines() bool {
	return p.From.Leaf != "" && p.To.Leaf != "" && p.From.Leaf != p.To.Leaf
}

func (p Pair) String() string { return p.From.String() + " > " + p.To.String() }

// Round is pairs that can run at once: no host is in two of them.
type Round []Pair

// planRounds has every NIC send and receive, with a partner on its rail and, if the rail has two leaves, on another leaf.
// It also returns the NICs that are alone on their rail.
func planRounds(nics []*NIC) (rounds []Round, alone []*NIC) {
	rails := byRail(nics)
	for _, rail := range slices.Sorted(maps.Keys(rails)) {
		if len(rails[rail]) == 1 {
			alone = append(alone, rails[rail]...)
			continue
		}
		for _, forward := range schedule(match(rails[rail])) {
			back := make(Round, len(forward))
			for i, p := range forward {
				back[i] = Pair{p.To, p.From}
			}
			rounds = append(rounds, forward, back)
		}
	}
	return rounds, alone
}

func byRail(nics []*NIC) map[int][]*NIC {
	rails := map[int][]*NIC{}
	for _, n := range nics {
		rails[n.Rail] = append(rails[n.Rail], n)
	}
	return rails
}

// match pairs NICs from half the list apart, once they are grouped by leaf. With no leaves known, hosts
// that far apart in their list are the likeliest to be on different ones.
func match(rail []*NIC) (pairs []Pair) {
	size := map[string]int{}
	for _, n := range rail {
		size[n.Leaf]++
	}
	nics := slices.Clone(rail)
	slices.SortStableFunc(nics, func(a, b *NIC) int { return cmp.Or(size[b.Leaf]-size[a.Leaf], cmp.Compare(a.Leaf, b.Leaf)) })
	// If one leaf has more than half, the others' NICs serve more than once.
	split := (len(nics) + 1) / 2
	if largest := size[nics[0].Leaf]; nics[0].Leaf != "" && largest < len(nics) {
		split = max(split, largest)
	}
	first, second := nics[:split], nics[split:]
	for i, n := range first {
		partner := second[i%len(second)]
		if last := second[len(second)-1]; partner.Leaf == n.Leaf && last.Leaf != n.Leaf && i >= len(second) {
			partner = last
		}
		pairs = append(pairs, Pair{n, partner})
	}
	return pairs
}

// schedule puts each pair in the first round in which both its hosts are free.
func schedule(pairs []Pair) (rounds []Round) {
	next := map[string]int{}
	for _, p := range pairs {
		i := max(next[p.From.Host], next[p.To.Host])
		if i == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[i] = append(rounds[i], p)
		next[p.From.Host], next[p.To.Host] = i+1, i+1
	}
	return rounds
}
