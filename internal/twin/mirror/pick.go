package mirror

import (
	"fmt"
	"slices"

	"rocectl/internal/base/stat"
	"rocectl/internal/twin/engine"
)

// pickHosts chooses up to count hosts of the first model, so that a job meets whatever sets some hosts apart
// in any of the models. The rarest kind of host comes first, and each kind's are spread evenly over it.
func pickHosts(models []*Model, count int) []string {
	signature := map[string]string{}
	for _, m := range models {
		for name, s := range m.signatures() {
			signature[name] += s + "|"
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(models[0].hosts()), func(n *node) bool {
		return slices.ContainsFunc(models, func(m *Model) bool { return m.node(n.Name) == nil })
	})
	candidates = withoutFiller(candidates, signature, count)
	var kinds [][]string
	index := map[string]int{}
	for _, n := range candidates {
		s := signature[n.Name]
		if _, listed := index[s]; !listed {
			index[s], kinds = len(kinds), append(kinds, nil)
		}
		kinds[index[s]] = append(kinds[index[s]], n.Name)
	}
	slices.SortStableFunc(kinds, func(a, b []string) int { return len(a) - len(b) })

	quota := make([]int, len(kinds))
	for left, i := min(count, len(candidates)), 0; left > 0; i = (i + 1) % len(kinds) {
		if quota[i] < len(kinds[i]) {
			quota[i], left = quota[i]+1, left-1
		}
	}
	var picked []string
	for i, kind := range kinds {
		for k := range quota[i] {
			picked = append(picked, kind[k*len(kind)/quota[i]])
		}
	}
	return picked
}

// withoutFiller drops the commonest kind of host that has no evidence, if enough hosts have some.
// The rarer kinds stay, as a change or a fault has set them apart.
func withoutFiller(hosts []*node, signature map[string]string, count int) []*node {
	var unseen stat.Tally[string]
	seen := 0
	for _, n := range hosts {
		if n.seen {
			seen++
		} else {
			unseen.Add(signature[n.Name])
		}
	}
	return slices.DeleteFunc(hosts, func(n *node) bool { return seen >= count && !n.seen && signature[n.Name] == unseen.Winner })
}

// signatures gives hosts the same text if their NICs, their cables and their leaves' uplinks behave alike.
func (m *Model) signatures() map[string]string {
	type behaviour struct {
		port engine.Port
		link engine.Link
	}
	network := m.Network()
	numbers, number := map[behaviour]int{}, map[*port]int{}
	for i, n := range m.nodes {
		for k, p := range n.ports {
			b := behaviour{port: network.Nodes[i].Ports[k]}
			if p.peer != nil {
				b.link = p.link()
			}
			b.port.Name, b.link.A, b.link.B, b.port.NIC.StartDelay = "", engine.End{}, engine.End{}, m.lateness(n, engine.Second)
			if numbers[b] == 0 {
				numbers[b] = len(numbers) + 1
			}
			number[p] = numbers[b]
		}
	}
	uplinks := map[*node]int{}
	for p := range m.ports {
		if p.trunk() {
			uplinks[p.node] += number[p]<<20 + number[p.peer]
		}
	}
	signatures := map[string]string{}
	for _, n := range m.hosts() {
		for _, p := range n.ports {
			if signatures[n.Name] += fmt.Sprint(number[p], p.planned == nil || p.planned == p.peer); p.peer != nil {
				signatures[n.Name] += fmt.Sprint(" ", number[p.peer], uplinks[p.peer.node], ",")
			}
		}
	}
	return signatures
}
