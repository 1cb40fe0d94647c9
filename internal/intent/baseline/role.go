package baseline

import (
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Role says whether a port carries RoCE.
type Role int

// The roles.
const (
	Spared   Role = iota // unused, or for management
	Presumed             // nothing says that it is not in use
	Named                // the design or the job names it
)

// Role returns a port's role.
func (b *Baseline) Role(p *fabric.Port) Role { return b.roles[p.Netdev] }

// Rail returns a host port's position among its design's rails, or -1.
func (b *Baseline) Rail(p *fabric.Port) int {
	return slices.IndexFunc(b.Expect(p.Device).Rails, func(name string) bool {
		if node := p.Device.Host(); node != p.Device { // a pod's function takes the rail of the wire beneath it
			rail := node.Port(name)
			return rail != nil && rail.Wire == p.Wire
		}
		return p.Is(name)
	})
}

// habit is what a port and its namesakes on other hosts mostly do.
type habit struct {
	down, addressed, unaddressed, configured, factory bool
	speed                                             roce.Speed
	payload                                           roce.MTU
	shared                                            bool // it was seen on several hosts
}

func habitOf[T comparable](b *Baseline, s *Setting[T], p *fabric.Port) (value T, known, shared bool) {
	if t := s.tally(b, namesakes(p)); t.total > 0 {
		return t.preferred.value, true, t.preferred.devices > 1
	}
	return value, false, false
}

func (b *Baseline) habit(p *fabric.Port) (h habit) {
	up, upKnown, _ := habitOf(b, Up, p)
	addressed, gidsKnown, _ := habitOf(b, Addressed, p)
	configured, qosKnown, qosShared := habitOf(b, configured, p)
	h.down, h.addressed, h.unaddressed = upKnown && !up, addressed, gidsKnown && !addressed
	h.configured, h.factory = configured, qosKnown && !configured && qosShared
	h.speed, _, _ = habitOf(b, Speed, p)
	h.payload, _, _ = habitOf(b, Payload, p)
	h.shared = len(b.groups[namesakes(p)]) > len(p.Cables())
	return h
}

func (b *Baseline) assignHostRoles(d *fabric.Device) {
	ports := d.Ports()
	habits := make([]habit, len(ports))
	var best habit
	best.down = true
	var fastest *fabric.Port
	for i, p := range ports {
		h := b.habit(p)
		if habits[i] = h; h.speed > best.speed {
			best.speed, fastest = h.speed, p
		}
		best.down, best.addressed, best.configured = best.down && h.down, best.addressed || h.addressed, best.configured || h.configured
		best.payload = max(best.payload, h.payload)
	}
	for i, p := range ports {
		h := habits[i]
		// A port that is lesser on every host, or on a lesser card, is so by intent.
		lesser := h.speed > 0 && h.speed < best.speed && (h.shared || p.HCA.Model.Value != fastest.HCA.Model.Value) ||
			h.shared && h.payload > 0 && h.payload < best.payload && !h.configured || h.factory && best.configured
		unused := h.down && (!best.down || !p.IsRDMA()) && !h.addressed || h.unaddressed && best.addressed
		role, decided := b.namedRole(p)
		if !decided && !unused && (!lesser || h.configured && h.speed == 0) && p.Netdev.Type.Value != fabric.Virtual || !decided && p.IsRDMA() && len(ports) == 1 {
			role = Presumed
		}
		b.roles[p.Netdev] = role
	}
}

// namedRole decides by the design's rails, else by what the jobs on the host select.
func (b *Baseline) namedRole(p *fabric.Port) (role Role, decided bool) {
	if len(b.Expect(p.Device).Rails) > 0 && (p.Device.Kind != fabric.Pod || p.Device.Host() != p.Device) {
		if b.Rail(p) >= 0 {
			return Named, true
		}
		return Spared, true
	}
	members := b.members[p.Device]
	excluded := len(members) > 0 && p.IsRDMA()
	for _, m := range members {
		f := m.Filter().Value
		if !f.Exclude && f.Lists(p.Name, true) && (!p.IsDown() || !b.habit(p).down) {
			return Named, true
		}
		// A filter that selects nothing here is a fault of its own, and says nothing of the ports.
		selectsAny := slices.ContainsFunc(p.Device.Ports(), func(q *fabric.Port) bool { return f.Selects(q.Name) })
		excluded = excluded && selectsAny && !f.Selects(p.Name)
	}
	return Spared, excluded
}

// assignSwitchRoles takes the design's ports, else those cabled to a RoCE port or to another switch
// of the evidence. With no cabling known it takes those that have PFC, or all if none has.
func (b *Baseline) assignSwitchRoles(d *fabric.Device) {
	e := b.Expect(d)
	if b.Design != nil && !b.InDesign(d) {
		return
	}
	for _, name := range e.Ports {
		if p := d.Port(name); p != nil {
			b.roles[p.Netdev] = Named
		}
	}
	if len(e.Ports) > 0 {
		return
	}
	lossless := 0
	for _, p := range d.Ports() {
		if p.Wire.QoS.PFC.Value != 0 {
			lossless++
		}
	}
	for _, p := range d.Ports() {
		far, cabled := b.Topo.Peer(p)
		_, planned := b.Topo.Planned(p)
		switch {
		case p.Wire.Type.Value == fabric.Bond || fabric.IsManagementPort(p.Name):
		case far.Station && far.Device != nil && (far.Port == nil && slices.ContainsFunc(far.Device.Ports(), (*fabric.Port).IsRDMA) || far.Port != nil && b.Role(far.Port) == Spared):
		case planned:
			b.roles[p.Netdev] = Named
		case cabled && far.Device != nil, !p.IsDown() && (p.Wire.QoS.PFC.Value != 0 || lossless == 0 || 3*lossless >= 2*len(d.Ports()) && cabled):
			b.roles[p.Netdev] = Presumed
		}
	}
}
