package junos

import (
	"cmp"
	"slices"

	"rocectl/internal/model/roce"
)

// profile is a congestion notification profile, which is Junos's name for PFC.
type profile struct {
	stanza
	priorities roce.PrioritySet // for which pauses are sent
	dscps      []int            // the same, for PFC by DSCP
	pausedBy   map[int]roce.PrioritySet
	broken     bool
}

func (c *config) readProfile(z stanza) *profile {
	p := &profile{stanza: z, pausedBy: map[int]roce.PrioritySet{}}
	for _, s := range z {
		if !c.addToProfile(p, s) {
			c.skip(s, "this line of a congestion notification profile is not understood, so PFC is unknown")
			p.broken = true
		}
	}
	return p
}

func (c *config) addToProfile(p *profile, s statement) bool {
	direction, field := s.word(0), s.word(1)
	switch {
	case direction == "" || direction == "pfc-watchdog":
		return true
	case direction != "input" && direction != "output":
		return false
	case field == "" || field == "cable-length":
		return true
	case field != pcpField && (field != dscpField || direction == "output"):
		return false
	case len(s.words) == 2:
		return true
	}
	point, ok := c.codePoint(field, s.word(3))
	switch setting := s.word(4); {
	case !ok || s.word(2) != "code-point":
		return false
	case setting == "pfc" && direction == "input" && field == dscpField:
		p.dscps = append(p.dscps, point)
	case setting == "pfc" && direction == "input":
		p.priorities |= roce.SetOf(roce.Priority(point))
	case setting == "flow-control-queue":
		stopped := stanza{s.from(5)}.numbers()
		for _, queue := range stopped {
			p.pausedBy[min(queue, maxQueue)] |= roce.SetOf(roce.Priority(point))
		}
		return len(stopped) > 0
	default:
		return slices.Contains([]string{"", "pfc", "mru", "xon"}, setting)
	}
	return true
}

func (c *config) readPFC(p port, bound stanza, dscp *classifier) {
	s, ok := bound.under("congestion-notification-profile").value()
	if !ok {
		at := c.byDefault
		if deleted, ok := c.deletes["class-of-service interfaces "+p.name+" congestion-notification-profile"]; ok {
			at = c.origin(deleted)
		}
		set(&p.QoS.PFC, 0, at)
		set(&p.QoS.Watchdog, false, at)
		return
	}
	profile := c.profiles[s.word(0)]
	if profile == nil {
		c.lacks(s, "congestion notification profile")
		return
	}
	if profile.broken {
		return
	}
	if lossless, known := c.lossless(profile, dscp); known && lossless != 0 {
		p.QoS.PFC.Set(lossless, c.origin(s))
	} else if known {
		set(&p.QoS.PFC, 0, c.absent(s))
	}
	if length, ok := profile.under("input", "cable-length").value(); ok {
		if metres, ok := length.number(1 << 20); ok {
			p.CableMetres.Set(metres, c.origin(length))
		}
	}
	c.readWatchdog(p, profile.under("pfc-watchdog"), s)
}

// lossless returns the priorities for which all three parts are in place: pauses are sent,
// the class is no-loss, and an output section, if there is one, stops the class's queue.
func (c *config) lossless(p *profile, dscp *classifier) (set roce.PrioritySet, known bool) {
	holds := func(k *class, priority roce.Priority) bool {
		return k.noLoss && (len(p.pausedBy) == 0 || p.pausedBy[int(k.queue)].Has(priority))
	}
	for priority := range p.priorities.All() {
		if k := c.holders[priority]; k == nil || holds(k, priority) {
			set |= roce.SetOf(priority)
		}
	}
	for _, point := range p.dscps {
		if dscp == nil {
			return 0, false
		}
		k := c.classOf(dscp, point)
		switch {
		case k == nil:
			return 0, false
		case k.noLoss && !k.stated:
			c.skip(statement{line: k.at.Line}, "PFC by DSCP needs a pfc-priority on its no-loss class, so the paused priority is unknown")
			return 0, false
		case holds(k, k.priority):
			set |= roce.SetOf(k.priority)
		}
	}
	return set, true
}

func (c *config) readWatchdog(p port, z stanza, binding statement) {
	if z == nil {
		set(&p.QoS.Watchdog, false, c.absent(binding))
		return
	}
	p.QoS.Watchdog.Set(true, c.origin(z[0]))
	set(&p.QoS.WatchdogAction, "drop", c.byDefault)
	if s, ok := z.option("watchdog-action").value(); ok && (s.word(0) == "drop" || s.word(0) == "forward") {
		p.QoS.WatchdogAction.Set(s.word(0), c.origin(s))
	}
	millis, at := 1, c.byDefault
	for _, factor := range []struct {
		keyword  string
		fallback int
	}{{"poll-interval", 100}, {"detection", 2}} {
		s, written := z.option(factor.keyword).value()
		n, valid := s.number(1 << 15)
		if written && !valid || !written && c.byDefault == nil {
			return
		}
		if millis *= cmp.Or(n, factor.fallback); written {
			at = c.origin(s)
		}
	}
	p.QoS.WatchdogMillis.Set(millis, at)
}
