package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/base/phrase"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report/page"
)

// maxRails is the most columns of the map that go by name. Hosts that differ more are drawn by position.
const maxRails = 32

// layer is a figure that the map can show in place of findings: a counter's rate, scaled.
type layer struct {
	name  string
	roles []counter.Role // the first that is known counts
	scale float64
}

var layers = []layer{
	{"Sent, Gb/s", []counter.Role{counter.RDMATxBytes, counter.TxBytes}, 8e-9},
	{"Paused, % of the time", []counter.Role{counter.RxPauseTime}, 1e-4},
	{"Pausing its switch, % of the time", []counter.Role{counter.TxPauseTime}, 1e-4},
	{"Sequence NAKs a second", []counter.Role{counter.NAKs}, 1},
	{"CNPs handled a second", []counter.Role{counter.CNPsHandled}, 1},
}

func (l layer) read(r *counter.Reading) string {
	for _, role := range l.roles {
		if rate, known := r.Rise(role).Rate(); known {
			return significant(rate*l.scale, 3)
		}
	}
	return ""
}

// mappedNIC is a cell of the map before it has a column.
type mappedNIC struct {
	key  fabric.Place
	port *fabric.Port // nil if the evidence only names it
	rail string
}

// nics returns every host that was read, named or asked for, with the NICs that were judged or named.
func (s *survey) nics() map[string][]mappedNIC {
	hosts := map[string][]mappedNIC{}
	add := func(key fabric.Place, p *fabric.Port) {
		if _, seen := hosts[key.Device]; !seen {
			hosts[key.Device] = nil
		}
		if key.Port == "" || slices.ContainsFunc(hosts[key.Device], func(n mappedNIC) bool { return n.key == key }) {
			return
		}
		rail := -1
		if p != nil {
			rail = s.Rail(p)
		} else if d := s.Snapshot.Device(key.Device); d != nil {
			rail = slices.Index(s.Expect(d).Rails, key.Port)
		}
		n := mappedNIC{key, p, key.Port}
		if name := fmt.Sprint("rail ", rail); rail >= 0 && !slices.ContainsFunc(hosts[key.Device], func(n mappedNIC) bool { return n.rail == name }) {
			n.rail = name
		}
		hosts[key.Device] = append(hosts[key.Device], n)
	}
	for _, d := range s.Snapshot.Devices {
		if d.Kind == fabric.Switch || d.IsBlank() {
			continue
		}
		add(fabric.Place{Device: d.Place().Device}, nil)
		for _, p := range d.Ports() {
			if s.Role(p).Judged() {
				add(s.key(p.Place()), p)
			}
		}
	}
	for name := range s.unread {
		add(fabric.Place{Device: name}, nil)
	}
	for key, r := range s.remarks {
		_, host := hosts[key.Device]
		if asked := s.silent[key.Device] && s.Snapshot.Device(key.Device) == nil && s.Design.Switch(key.Device) == nil; asked || host && r.state > page.Absent {
			add(key, s.Snapshot.Port(key))
		}
	}
	return hosts
}

// columns names the rails, and leaves each NIC with the name of its own.
func columns(hosts map[string][]mappedNIC) []string {
	names := map[string]bool{}
	for _, nics := range hosts {
		for _, n := range nics {
			names[n.rail] = true
		}
	}
	if len(names) > maxRails {
		clear(names)
		for _, nics := range hosts {
			slices.SortFunc(nics, func(a, b mappedNIC) int { return a.key.Compare(b.key) })
			for i := range nics {
				nics[i].rail = fmt.Sprint("NIC ", i)
				names[nics[i].rail] = true
			}
		}
	}
	if len(names) == 0 {
		return []string{"NICs"}
	}
	return fabric.SortedNames(names)
}

// about joins what was said of a NIC and of its host.
func (s *survey) about(key fabric.Place) remarks {
	r := s.at(fabric.Place{Device: key.Device})
	if key.Port != "" {
		own := s.at(key)
		r = remarks{state: max(r.state, own.state), lines: slices.Concat(own.lines, r.lines), needs: slices.Concat(own.needs, r.needs)}
		slices.Sort(r.needs)
		r.needs = slices.Compact(r.needs)
	}
	return r
}

// usualNeeds returns the evidence that at least half of the NICs lack.
func (s *survey) usualNeeds(hosts map[string][]mappedNIC) map[fix.Need]bool {
	counts, total := map[fix.Need]int{}, 0
	for _, nics := range hosts {
		total += len(nics)
		for _, n := range nics {
			for _, need := range s.about(n.key).needs {
				counts[need]++
			}
		}
	}
	usual := map[fix.Need]bool{}
	for need, n := range counts {
		usual[need] = 2*n >= total
	}
	return usual
}

// judge gives a NIC's state and says why. It is clear only if no rule lacked a fact there.
func (s *survey) judge(n mappedNIC, usual map[fix.Need]bool) (page.State, string) {
	r, known := s.about(n.key), page.Clear
	var needs []string
	for _, need := range r.needs {
		if needs, known = append(needs, string(need)), max(known, page.Partial); !usual[need] {
			known = page.Unknown
		}
	}
	lines := slices.Clone(r.lines)
	if n.port == nil || s.silent[n.key.Device] {
		known = page.Unknown
	}
	if n.port == nil {
		lines = append(lines, "the evidence does not describe this NIC")
	} else {
		for _, cable := range n.port.Cables() {
			if far, _ := s.Topo.Peer(cable); far.Port != nil && !far.Station && s.at(s.key(far.Place)).state == page.Fault {
				known, lines = max(known, page.Affected), append(lines, "its switch port has a fault: "+far.Place.String())
			}
		}
	}
	if len(needs) > 0 {
		lines = append(lines, "needs: "+phrase.Brief([]string{strings.Join(needs, "; ")}, 2*lineWidth))
	}
	return max(r.state, known), strings.Join(lines, "\n")
}

func (s *survey) heatSection() page.Section {
	hosts := s.nics()
	if len(hosts) == 0 {
		return page.Section{}
	}
	heat := &page.Heat{Rails: columns(hosts), Notes: []string{""}}
	usual, notes := s.usualNeeds(hosts), map[string]int{"": 0}
	readings := map[*page.Cell]*counter.Reading{}
	for _, name := range fabric.SortedNames(hosts) {
		host := &page.Host{Name: cmp.Or(name, "unnamed"), Cells: make([]page.Cell, len(heat.Rails))}
		for i, rail := range heat.Rails {
			n, cell := mappedNIC{key: fabric.Place{Device: name}}, &host.Cells[i]
			if j := slices.IndexFunc(hosts[name], func(n mappedNIC) bool { return n.rail == rail }); j >= 0 {
				n = hosts[name][j]
			} else if d := s.Snapshot.Device(name); len(hosts[name]) > 0 && d != nil && (d.HCAsListed.Value || d.Port(rail) != nil) {
				continue // the host has no such NIC, or none that carries RoCE
			}
			state, note := s.judge(n, usual)
			if _, seen := notes[note]; !seen {
				notes[note], heat.Notes = len(heat.Notes), append(heat.Notes, note)
			}
			if cell.State, cell.Note = state, notes[note]; n.key.Port != rail {
				cell.Port = n.key.Port
			}
			if n.port != nil {
				readings[cell] = counter.Read(n.port)
			}
		}
		heat.Hosts = append(heat.Hosts, host)
	}
	heat.Layers = addLayers(readings)
	section := page.Section{ID: "nics", Title: "Hosts by rails", Cards: cardOf(page.Block{Heat: heat})}
	if heat.Size() != "roomy" {
		section.Note = fmt.Sprintf("A column is a host; its cells are %s to %s, from the top.", heat.Rails[0], heat.Rails[len(heat.Rails)-1])
	}
	return section
}

// addLayers gives cells the figures that any of them has, and returns the figures' names.
func addLayers(readings map[*page.Cell]*counter.Reading) (names []string) {
	for _, l := range layers {
		values, known := make(map[*page.Cell]string, len(readings)), false
		for cell, r := range readings {
			values[cell] = l.read(r)
			known = known || values[cell] != ""
		}
		if !known {
			continue
		}
		for cell, value := range values {
			if len(names) > 0 {
				cell.Values += ","
			}
			cell.Values += value
		}
		names = append(names, l.name)
	}
	return names
}
