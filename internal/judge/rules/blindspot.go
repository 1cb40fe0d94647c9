package rules

import (
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/job"
)

// blindSpots is what no rule could see, whatever it looks for.
type blindSpots struct{ hosts, switches spots }

// spots holds the gaps that hide any fault, those that hide a fault of a live port, and those that hide a dead one.
type spots struct{ any, livePorts, deadPorts half }

func (s *spots) from(over Sites) []Gap {
	switch {
	case over.ports == nil:
		return s.any.gaps
	case over.evenDown:
		return slices.Concat(s.any.gaps, s.deadPorts.gaps)
	}
	return slices.Concat(s.any.gaps, s.livePorts.gaps)
}

func (b *blindSpots) on(d *fabric.Device) *spots {
	if d.Kind == fabric.Switch {
		return &b.switches
	}
	return &b.hosts
}

func findBlindSpots(b *baseline.Baseline, s *scope) *blindSpots {
	blind := new(blindSpots)
	blind.noteDevices(b, s)
	blind.notePorts(b, s)
	for _, problem := range b.Snapshot.Problems {
		blind.noteProblem(problem, b.Snapshot.Device(problem.Device))
	}
	return blind
}

func (b *blindSpots) noteDevices(base *baseline.Baseline, s *scope) {
	if len(s.hosts) == 0 {
		b.hosts.any.leave(NoHosts)
	} else if len(base.UnseenHosts()) > 0 || slices.ContainsFunc(base.Jobs, (*job.Job).Partial) {
		b.hosts.any.leave(UnseenHosts)
	}
	backToBack := len(s.nics) > 0 && len(s.nicWires) == 0
	switch {
	case backToBack:
	case !slices.ContainsFunc(s.judged, onSwitch):
		b.switches.any.leave(NoSwitches)
	case len(base.UnseenSwitches()) > 0:
		b.switches.any.leave(UnseenSwitch)
	}
}

func (b *blindSpots) notePorts(base *baseline.Baseline, s *scope) {
	for _, d := range s.hosts {
		rails := base.Expect(d).Rails
		hasAllRails := len(rails) > 0 && !slices.ContainsFunc(rails, func(name string) bool { return d.Port(name) == nil })
		if !d.HCAsListed.Value && !d.Host().HCAsListed.Value && !hasAllRails {
			b.hosts.livePorts.leave(NotListed)
			b.hosts.deadPorts.leave(NotListed)
		}
	}
	for port := range base.Snapshot.Ports() {
		standing, spots := base.Standing(port), b.on(port.Device)
		guessed := standing.Ground == baseline.Guessed
		switch {
		case guessed && port.IsDown():
			spots.deadPorts.leave(SetAside)
		case guessed:
			spots.livePorts.leave(SetAside)
		case standing.Role.Judged() && port.IsDown():
			spots.livePorts.leave(LinkIsDown)
		}
	}
}

// noteProblem weighs what was not read. On a device that was seen otherwise, what a file or a command
// would have told is missing at its ports, and is noticed there.
func (b *blindSpots) noteProblem(problem *fabric.Problem, d *fabric.Device) {
	known := d != nil && !d.IsBlank()
	switch problem.Kind {
	case fabric.UnreadError:
		b.hosts.any.leave(NotRead)
		return
	case fabric.Unread, fabric.UnreadCommand:
		if known {
			return
		}
	case fabric.Missing, fabric.Unreachable, fabric.OverLimit:
	default:
		return
	}
	if known {
		b.on(d).any.leave(NotRead)
		return
	}
	b.hosts.any.leave(NotRead)
	b.switches.any.leave(NotRead)
}
