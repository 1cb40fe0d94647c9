package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report/page"
)

// roomyTier is the most devices of a tier that are drawn one by one. More are drawn together if they are alike.
const roomyTier = 8

// drawnDevice is a device at either end of a known cable.
type drawnDevice struct {
	tier   int
	state  page.State
	faulty []string // its ports
	beside bool     // a fault, at the far end of one of its cables
	node   *page.Node
}

// drawnCable is a cable, or the pauses on it.
type drawnCable struct {
	from, to fabric.Place
	kind     page.LinkKind
}

func (s *survey) topologySection() page.Section {
	devices, cables := s.cabling()
	if len(cables) == 0 {
		return page.Section{}
	}
	for key, r := range s.remarks {
		d := devices[key.Device]
		if d == nil {
			continue
		}
		if d.state = max(d.state, r.state); len(r.needs) > 0 {
			d.state = max(d.state, page.Partial)
		}
		if r.state == page.Fault && key.Port != "" {
			d.faulty = append(d.faulty, key.Port)
		}
	}
	tiers := map[int][]string{}
	for _, name := range fabric.SortedNames(devices) {
		tiers[devices[name].tier] = append(tiers[devices[name].tier], name)
	}
	graph := new(page.Graph)
	for _, tier := range slices.Sorted(maps.Keys(tiers)) {
		graph.Tiers = append(graph.Tiers, drawTier(tiers[tier], devices))
	}
	graph.Links = drawLinks(cables, devices)
	return page.Section{ID: "topology", Title: "Topology", Note: "As LLDP or the cabling plan has it.", Cards: cardOf(page.Block{Graph: graph})}
}

// cabling returns the cables of the ports that were judged, and the devices at their ends.
func (s *survey) cabling() (map[string]*drawnDevice, []drawnCable) {
	devices, seen := map[string]*drawnDevice{}, map[drawnCable]bool{}
	var cables []drawnCable
	draw := func(from, to fabric.Place, kind page.LinkKind, applies bool) {
		if kind != page.Pause && from.Compare(to) > 0 {
			from, to = to, from
		}
		if c := (drawnCable{from, to, kind}); applies && !seen[c] {
			seen[c], cables = true, append(cables, c)
		}
	}
	device := func(name string, tier int) *drawnDevice {
		if devices[name] == nil {
			devices[name] = &drawnDevice{tier: tier, state: page.Unknown}
			if d := s.Snapshot.Device(name); d != nil && len(d.Ports()) > 0 && !s.silent[name] {
				devices[name].state = page.Clear
			}
		}
		return devices[name]
	}
	tierOf := func(d *fabric.Device) int {
		if d.Kind != fabric.Switch {
			return 0
		}
		return max(s.Topo.Tier(d), 1)
	}
	for p := range s.Snapshot.Ports() {
		for _, cable := range p.Cables() {
			far, known := s.Topo.Peer(cable)
			if !known || far.Place.Device == "" || !s.Role(p).Judged() {
				continue
			}
			farTier := tierOf(p.Device) + 1
			if far.Device != nil {
				farTier = tierOf(far.Device)
			} else if s.unread[far.Place.Device] {
				farTier = 0
			}
			near, other := s.key(p.Place()), s.key(far.Place)
			a, b := device(near.Device, tierOf(p.Device)), device(other.Device, farTier)
			here, there := s.at(near), s.at(other)
			a.beside, b.beside = a.beside || there.state == page.Fault, b.beside || here.state == page.Fault
			draw(near, other, page.Cable, true)
			draw(near, other, page.Faulty, max(here.state, there.state) == page.Fault)
			draw(near, other, page.Pause, here.pauses || there.paused)
			draw(other, near, page.Pause, here.paused || there.pauses)
		}
	}
	return devices, cables
}

// drawTier gives each of a tier's devices its node.
func drawTier(names []string, devices map[string]*drawnDevice) []*page.Node {
	type likeness struct {
		name   string
		state  page.State
		beside bool
	}
	groups := Alike(names, func(name string) likeness {
		like := likeness{state: devices[name].state, beside: devices[name].beside}
		if len(names) <= roomyTier {
			like.name = name
		}
		return like
	})
	nodes := make([]*page.Node, len(groups))
	for i, group := range groups {
		d := devices[group[0]]
		nodes[i] = &page.Node{State: d.state, Name: phrase.Brief([]string{hostlist.Fold(group)}, pagePlaces), Detail: d.state.String()}
		if len(group) > 1 {
			kind := fabric.Switch
			if d.tier == 0 {
				kind = fabric.Host
			}
			nodes[i].Detail = phrase.Count(len(group), string(kind)) + ": " + nodes[i].Detail
		} else if len(d.faulty) > 0 {
			slices.SortFunc(d.faulty, fabric.CompareNames)
			nodes[i].Detail += ": " + hostlist.Fold(d.faulty)
		}
		for _, name := range group {
			devices[name].node = nodes[i]
		}
	}
	return nodes
}

// drawLinks joins the cables of one kind between two nodes into a link.
func drawLinks(cables []drawnCable, devices map[string]*drawnDevice) []*page.Link {
	var links []*page.Link
	index, counts := map[page.Link]*page.Link{}, map[page.Link]int{}
	for _, c := range cables {
		key := page.Link{From: devices[c.from.Device].node, To: devices[c.to.Device].node, Kind: c.kind}
		if key.From == key.To {
			continue
		}
		if counts[key]++; counts[key] == 1 {
			index[key] = &page.Link{From: key.From, To: key.To, Kind: c.kind, Title: fmt.Sprint(c.from, " to ", c.to)}
			links = append(links, index[key])
		}
	}
	for key, link := range index {
		if more := counts[key] - 1; more > 0 {
			link.Title += ", and " + phrase.Count(more, "other cable")
		}
	}
	order := []page.LinkKind{page.Cable, page.Pause, page.Faulty}
	slices.SortStableFunc(links, func(a, b *page.Link) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
	return links
}
