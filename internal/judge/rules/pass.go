package rules

import (
	"cmp"
	"fmt"
	"slices"

	"rocectl/internal/base/parallel"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/job"
)

// Pass is one rule's view of a snapshot.
type Pass struct {
	*baseline.Baseline
	*scope
	rule    *Rule
	hits    []*Hit
	lacks   map[fix.Need][]fabric.Place
	checked int
}

// scope is what every rule of a run shares. Rules run side by side, and only read it.
type scope struct {
	judged   []*fabric.Port // every port that is not spared
	live     []*fabric.Port // those of them not known to be down
	nics     []*fabric.Port // live host ports that are not InfiniBand
	switches []*fabric.Port // live switch ports
	// nicWires has each NIC that needs QoS once for each cable; wires adds the switch ports.
	nicWires, wires []*fabric.Port
	hosts           []*fabric.Device
	members         []*job.Member
	readings        map[*fabric.Port]*counter.Reading
}

func newScope(b *baseline.Baseline) *scope {
	s := &scope{readings: map[*fabric.Port]*counter.Reading{}}
	for port := range b.Snapshot.Ports() {
		if b.Role(port) == baseline.Spared {
			continue
		}
		if s.judged = append(s.judged, port); port.IsDown() {
			continue
		}
		s.live = append(s.live, port)
		if port.Device.Kind == fabric.Switch {
			s.switches = append(s.switches, port)
		} else if port.LinkLayer().Value != fabric.InfiniBand {
			if s.nics = append(s.nics, port); !b.Direct(port) {
				s.nicWires = append(s.nicWires, port.Cables()...)
			}
		}
	}
	s.readCounters()
	s.wires = slices.Concat(s.nicWires, s.switches)
	for _, d := range b.Snapshot.Devices {
		if d.Kind != fabric.Switch && !d.IsBlank() {
			s.hosts = append(s.hosts, d)
		}
	}
	for _, j := range b.Jobs {
		for _, m := range j.Members {
			if !m.Device.IsBlank() || len(m.Events) > 0 || m.Network.Has() || m.Memlock.Has() {
				s.members = append(s.members, m)
			}
		}
	}
	return s
}

func (s *scope) readCounters() {
	for i, reading := range parallel.Map(s.live, counter.Read) {
		s.readings[s.live[i]] = reading
	}
}

// counters returns what a port's counters say.
func (s *scope) counters(port *fabric.Port) *counter.Reading {
	if r := s.readings[port]; r != nil {
		return r
	}
	return counter.Read(port)
}

// report records a fault at a port.
func (p *Pass) report(port *fabric.Port, format string, args ...any) *Hit {
	h := p.reportAt(port.Place(), format, args...)
	h.Port = port
	return h
}

// reportAt records a fault at a whole device, or at a port that the evidence only names.
func (p *Pass) reportAt(at fabric.Place, format string, args ...any) *Hit {
	h := &Hit{Rule: p.rule, Severity: p.rule.Severity, Place: at, Message: fmt.Sprintf(format, args...), Symptom: p.rule.Shows, Weight: 1}
	p.hits = append(p.hits, h)
	return h
}

// reportOn records a fault at a port if that is known, and otherwise at its device.
func (p *Pass) reportOn(d *fabric.Device, port *fabric.Port, format string, args ...any) *Hit {
	if port != nil {
		return p.report(port, format, args...)
	}
	return p.reportAt(d.Place(), format, args...)
}

// lack records that a place cannot be judged without what a command would tell.
func (p *Pass) lack(at fabric.Place, need fix.Need) { p.lacks[need] = append(p.lacks[need], at) }

// lackAt is lack for a port, with the switch's equivalent of a host's command.
func (p *Pass) lackAt(port *fabric.Port, need fix.Need) {
	switch {
	case port.Device.Kind != fabric.Switch || need == fix.NeedClassOfRoCE:
	case need == fix.NeedNeighbors:
		need = fix.NeedSwitchNeighbors
	case need == fix.NeedCounters:
		need = fix.NeedSwitchCounters
	default:
		need = fix.NeedConfig
	}
	p.lack(port.Place(), need)
}

// has reports whether the evidence settles something at a port, and counts the port as checked or as lacking.
func (p *Pass) has(port *fabric.Port, known bool, need fix.Need) bool {
	if known {
		p.checked++
	} else {
		p.lackAt(port, need)
	}
	return known
}

// need returns a fact's value, if it has one. An unknown fact is recorded with the command that would supply it.
func need[T any](p *Pass, port *fabric.Port, f fabric.Fact[T], command fix.Need) (T, bool) {
	p.has(port, !f.Unknown(), command)
	return f.Get()
}

// compare reads a setting at a port, and reports whether it departs from what is expected there.
// A port with nothing to be compared with does not count as checked.
func compare[T comparable](p *Pass, port *fabric.Port, s *baseline.Setting[T], want baseline.Want[T], command fix.Need) (fabric.Fact[T], bool) {
	got := s.Read(p.Baseline, port)
	switch {
	case got.Unknown():
		p.lackAt(port, command)
	case want.Firm() || want.Count > 1:
		p.checked++
	}
	return got, got.Has() && want.Source != baseline.Nowhere && got.Value != want.Value
}

// ahead warns of a host port that is set up better than most: either it or they are not as meant.
func ahead[T comparable](p *Pass, port *fabric.Port, what string, got fabric.Fact[T], want baseline.Want[T]) {
	if want.Usual != nil && want.Count > 1 && port.Device.Kind != fabric.Switch {
		p.report(port, "%s is %v, but %v on most hosts", what, got.Value, *want.Usual).errorIf(false).because(got.Origin, want.Origin).
			advise(fix.Advice("decide which is meant, and state it in a design file").Run("rocectl init"))
	}
}

// peerNIC returns the judged host port at the far end of a switch port's cable, or nil.
func (p *Pass) peerNIC(port *fabric.Port) *fabric.Port {
	if far, _ := p.Topo.Peer(port); far.Station && far.Port != nil && p.Role(far.Port) != baseline.Spared {
		return far.Port
	}
	return nil
}

func greater[T cmp.Ordered](a, b T) bool { return a > b }
