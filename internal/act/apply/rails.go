package apply

import (
	"fmt"
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// selection is the ports to set, and what is to be said of the others. The host script chooses in the same way.
type selection struct {
	ports         []*fabric.Port
	faults, notes []string
}

func (h *host) rails(r Request) selection {
	if len(r.Rails) == 0 {
		return h.inferredRails(r.Speed)
	}
	return h.namedRails(r.Rails, r.Speed)
}

func isRoCE(p *fabric.Port) bool {
	return p.IsRDMA() && p.LinkLayer().Value == fabric.Ethernet && p.WireNetdev() != ""
}

// inferredRails chooses the physical functions whose role is rail.
func (h *host) inferredRails(speed roce.Speed) (s selection) {
	roles := baseline.New(h.snapshot, nil)
	for _, p := range h.Ports() {
		if !isRoCE(p) || p.IsVF() {
			continue
		}
		why := otherSpeed(p, speed)
		if standing := roles.Standing(p); standing.Role != baseline.Rail {
			why = standing.Reason
		}
		if why == "" {
			s.ports = append(s.ports, p)
		} else {
			s.notes = append(s.notes, fmt.Sprintf("left alone: %s is not taken for a rail, as %s", fabric.ShortPortName(p.Name), why))
		}
	}
	if len(s.ports) == 0 {
		s.faults = []string{"this host has no RoCE rail"}
	}
	return s
}

// namedRails chooses the ports that the design names, but for those whose name may have passed to another card.
func (h *host) namedRails(names []string, speed roce.Speed) (s selection) {
	var named []*fabric.Port
	for _, p := range h.Ports() {
		if isRoCE(p) && slices.ContainsFunc(names, p.Is) {
			named = append(named, p)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(named, func(p *fabric.Port) bool { return p.Is(name) }) {
			s.faults = append(s.faults, name+": no such RoCE port")
		}
	}
	shifted := h.namesHaveShifted(names)
	for _, p := range named {
		name, why := names[slices.IndexFunc(names, p.Is)], ""
		switch {
		case !design.Numbered(name):
		case shifted:
			why = "a rail is absent, so the names may have moved"
		default:
			why = unlikeRails(p, named, speed)
		}
		if why == "" {
			s.ports = append(s.ports, p)
		} else {
			s.faults = append(s.faults, fmt.Sprintf("%s may not be the design's card, and is left alone: %s. Name the rails by PCI address", name, why))
		}
	}
	return s
}

// namesHaveShifted reports whether a numbered rail is absent from a host that has other cards to take its name.
func (h *host) namesHaveShifted(names []string) bool {
	absent := func(name string) bool { return design.Numbered(name) && h.Port(name) == nil }
	otherCard := func(p *fabric.Port) bool { return p.IsRDMA() && !p.IsVF() && !slices.ContainsFunc(names, p.Is) }
	return slices.ContainsFunc(names, absent) && slices.ContainsFunc(h.Ports(), otherCard)
}

// unlikeRails says how a port differs from the design's speed or from the other rails, or is "".
func unlikeRails(p *fabric.Port, rails []*fabric.Port, speed roce.Speed) string {
	var fastest roce.Speed
	models := map[string]int{}
	for _, rail := range rails {
		fastest = max(fastest, rail.Speed().Value)
		models[rail.HCA.Model.Value]++
	}
	if speed == 0 {
		speed = fastest
	}
	if why := otherSpeed(p, speed); why != "" {
		return why
	}
	for model, n := range models {
		if 2*n > len(rails) && model != p.HCA.Model.Value {
			return "it is another model than most of the rails"
		}
	}
	return ""
}

func otherSpeed(p *fabric.Port, speed roce.Speed) string {
	if now := p.Speed().Value; now > 0 && speed > 0 && now != speed {
		return fmt.Sprintf("it runs at %s, not %s", now, speed)
	}
	return ""
}
