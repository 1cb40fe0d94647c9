package baseline

import (
	"slices"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/topo"
)

// Source says where an expectation comes from.
type Source int

// The sources, weakest first.
const (
	Nowhere  Source = iota
	Split           // like ports disagree, with no clear majority for the better value
	Siblings        // most other ports of the same host, which may serve another purpose
	Peers           // a clear majority of like ports on other devices
	Stated          // the design
)

// Want is the value expected of a setting.
type Want[T comparable] struct {
	Value  T
	Source Source
	// Count is how many devices have the value or, for Siblings, how many ports.
	Count int
	// Port is one that has it, and Origin the line that says so.
	Port   *fabric.Port
	Origin *fabric.Origin
	// Usual is set if the port has a better value than a clear majority: it is theirs, as are Count, Port and Origin.
	Usual *T
}

// Firm reports whether a port that differs is surely at fault.
func (w Want[T]) Firm() bool { return w.Source >= Peers }

// Setting is something that like ports should agree on.
type Setting[T comparable] struct {
	Read func(*Baseline, *fabric.Port) fabric.Fact[T]
	// Stated gives the design's value, if a design can have one.
	Stated func(*design.Expect) *T
	// Better reports whether a is what someone set and b what a port falls back to. No majority outvotes a better value.
	Better func(a, b T) bool
	// ByPosition compares a switch port only with those of its tier that face the same way.
	ByPosition bool
}

// group is a set of like ports.
type group struct {
	kind        fabric.Kind
	name, model string
	tier        int
	facing      topo.Direction
	expect      *design.Expect // groups of a design differ on purpose
}

// namesakes are the ports of the same name and model on all hosts.
func namesakes(p *fabric.Port) group {
	return group{kind: fabric.Host, name: p.Name, model: p.HCA.Model.Value}
}

// circles returns the groups that a port belongs to, nearest first.
func (b *Baseline) circles(p *fabric.Port) (near, wide group) {
	e := b.Expect(p.Device)
	if p.Device.Kind == fabric.Switch {
		wide = group{kind: fabric.Switch, expect: e}
		return group{kind: fabric.Switch, model: p.Device.OS.Value, tier: b.Topo.Tier(p.Device), facing: b.Topo.Facing(p), expect: e}, wide
	}
	near = namesakes(p)
	near.expect = e
	return near, group{kind: fabric.Host, model: near.model, expect: e}
}

// everyHost is all judged host ports.
var everyHost = group{kind: fabric.Host, tier: -1}

func (b *Baseline) regroup(include func(*fabric.Port) bool) {
	b.groups, b.votes = map[group][]*fabric.Port{}, new(memo[ballot, any])
	for p := range b.Snapshot.Ports() {
		if !include(p) {
			continue
		}
		near, wide := b.circles(p)
		groups := []group{near, wide}
		if p.Device.Kind != fabric.Switch {
			groups = append(groups, namesakes(p), everyHost)
		}
		for _, g := range slices.Compact(groups) {
			b.groups[g] = append(b.groups[g], p.Cables()...)
		}
	}
}

type ballot struct {
	setting any // a *Setting
	group   group
}

// choice is one value and its supporters.
type choice[T comparable] struct {
	value          T
	ports, devices int
	origin         *fabric.Origin
	first          *fabric.Port
	last           *fabric.Device
}

func (c *choice[T]) want(source Source, count int) Want[T] {
	return Want[T]{Value: c.value, Source: source, Count: count, Port: c.first, Origin: c.origin}
}

type tally[T comparable] struct {
	total, values int
	// commonest has the most ports. preferred is the same if its majority is clear, and otherwise the best value.
	commonest, preferred choice[T]
	best                 choice[T]
	clear                bool
}

func (s *Setting[T]) tally(b *Baseline, g group) *tally[T] {
	return b.votes.get(ballot{s, g}, func() any { return s.count(b, g) }).(*tally[T])
}

func (s *Setting[T]) count(b *Baseline, g group) *tally[T] {
	t := new(tally[T])
	var choices []*choice[T]
	byValue := map[T]*choice[T]{}
	for _, p := range b.groups[g] {
		f := s.Read(b, p)
		if !f.Has() {
			continue
		}
		c := byValue[f.Value]
		if c == nil {
			c = &choice[T]{value: f.Value, origin: f.Origin, first: p}
			byValue[f.Value], choices = c, append(choices, c)
		}
		if t.total, c.ports = t.total+1, c.ports+1; c.last != p.Device {
			c.devices, c.last = c.devices+1, p.Device
		}
	}
	slices.SortStableFunc(choices, func(x, y *choice[T]) int { return y.ports - x.ports })
	for i, c := range choices {
		if i == 0 {
			t.commonest, t.best = *c, *c
		} else if s.better(c.value, t.best.value) {
			t.best = *c
		}
	}
	t.values, t.clear, t.preferred = len(choices), t.commonest.ports >= 2 && 3*t.commonest.ports >= 2*t.total, t.best
	if t.clear {
		t.preferred = t.commonest
	}
	return t
}

func (s *Setting[T]) better(a, b T) bool { return s.Better != nil && s.Better(a, b) }

// Want returns what is expected of the setting at a port.
func (s *Setting[T]) Want(b *Baseline, p *fabric.Port) Want[T] {
	if s.Stated != nil {
		if v := s.Stated(b.Expect(p.Device)); v != nil {
			return Want[T]{Value: *v, Source: Stated}
		}
	}
	near, wide := b.circles(p)
	if p.Device.Kind == fabric.Switch && !s.ByPosition {
		near = wide
	}
	t := s.tally(b, near)
	if t.total < 3 && p.Device.Kind != fabric.Switch { // too few namesakes to outvote anyone
		if all := s.tally(b, wide); t.total < 2 || t.values > 1 && all.clear && all.commonest.devices > 1 {
			t = all
		}
	}
	return s.verdict(t, s.Read(b, p), b.Role(p))
}

// Overall returns what a clear majority of all hosts' ports do.
func (s *Setting[T]) Overall(b *Baseline) Want[T] {
	t := s.tally(b, everyHost)
	if t.values != 1 && !t.clear {
		return Want[T]{}
	}
	return t.commonest.want(Peers, t.commonest.devices)
}

func (s *Setting[T]) verdict(t *tally[T], own fabric.Fact[T], role Role) Want[T] {
	c := t.commonest
	switch {
	case t.total == 0:
		return Want[T]{}
	case t.values == 1:
	case !t.clear:
		return t.best.want(Split, t.best.devices)
	case own.Has() && s.better(own.Value, c.value):
		w := c.want(Split, c.devices)
		w.Value, w.Usual = own.Value, new(c.value)
		return w
	}
	if c.devices > 1 {
		return c.want(Peers, c.devices)
	}
	if role == Named && t.values > 1 {
		return c.want(Peers, c.ports)
	}
	return c.want(Siblings, c.ports)
}
