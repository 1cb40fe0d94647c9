package eos

import (
	"math"
	"slices"
	"strconv"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

// frameOverhead is what "l2 mtu" counts beyond the IP packet: the Ethernet header and a VLAN tag.
const frameOverhead = 18

// port is what the statements under an interface and in its profiles say.
type port struct {
	stanza.Port
	l2MTU fabric.Fact[roce.MTU]

	trust      fabric.Fact[fabric.Trust]
	defaultCoS fabric.Fact[roce.Priority]
	// reclassified is a policy that may override the maps.
	reclassified *fabric.Origin
	// unread is a profile that the text lacks, so that no default of QoS can be assumed.
	unread *fabric.Origin
	// linkUnread says that it is an interface profile, which may also set the mode and the MTU.
	linkUnread bool

	pfc       fabric.Fact[bool]
	noDrop    fabric.Fact[roce.PrioritySet]
	watchdog  watchdog
	unwatched *fabric.Origin
	queues    [roce.Priorities]queue
}

type queue struct {
	named  *fabric.Origin
	strict fabric.Fact[bool]
	weight fabric.Fact[int]
	ecn    fabric.Fact[fabric.ECN]
}

type watchdog struct {
	millis fabric.Fact[int] // Unset where the timeout is turned off
	action fabric.Fact[string]
}

// include applies an interface's profiles and then its own statements, which override them.
func (p *port) include(c *config, name string) {
	var own, shared []stanza.Statement
	for _, z := range c.Interfaces[name] {
		own = append(own, z.Body...)
	}
	shared = p.profile(c, own, "profile", c.portProfiles)
	p.applyAll(c, p.profile(c, slices.Concat(shared, own), "service-profile", c.qosProfiles))
	p.applyAll(c, shared)
	p.applyAll(c, own)
}

// profile returns the statements of the last profile that body attaches with the keyword.
func (p *port) profile(c *config, body []stanza.Statement, keyword string, defined map[string][]stanza.Statement) []stanza.Statement {
	for _, s := range slices.Backward(body) {
		if !s.Is(keyword) || s.Nested && keyword == "profile" {
			continue
		}
		profile, found := defined[s.Name()]
		if s.Negated {
			return nil
		} else if !found {
			p.unread = c.Missing(s, "profile")
			p.linkUnread = p.linkUnread || keyword == "profile"
		}
		return profile
	}
	return nil
}

func (p *port) applyAll(c *config, body []stanza.Statement) {
	q := new(queue) // takes the settings of multicast queues, which RoCE does not use
	for _, s := range body {
		switch {
		case s.IsAny("tx-queue", "uc-tx-queue", "mc-tx-queue"):
			q = new(queue)
			if n, ok := nos.Int(s.Word(1), 0, roce.Priorities-1); ok && !s.Is("mc-tx-queue") && !s.Negated {
				q = &p.queues[n]
				q.named = c.Origin(s)
			} else if !s.Is("mc-tx-queue") && !s.Negated {
				p.unread = c.Skip(s, "this queue")
			}
		case s.IsAny("priority", "bandwidth percent", "random-detect", "ecn"):
			q.apply(c, s)
		case s.Is("priority-flow-control"):
			p.applyPFC(c, s)
		case s.Is("qos"):
			p.applyQoS(c, s)
		case s.IsAny("service-policy type qos", "service-policy input") && s.Has("input"):
			p.reclassified = c.reclassifies(s)
		case s.Is("l2 mtu"):
			p.l2MTU = c.MTU(s, frameOverhead)
		default:
			p.Apply(c.Config, s)
		}
	}
}

// reclassifies returns an origin if the policy that s attaches may set a packet's class, and otherwise nil.
func (c *config) reclassifies(s stanza.Statement) *fabric.Origin {
	body, defined := c.policies[s.Name()]
	if s.Negated {
		return nil
	} else if !defined {
		return c.Missing(s, "policy map")
	}
	if i := slices.IndexFunc(body, func(action stanza.Statement) bool { return action.Is("set") && !action.Negated }); i >= 0 {
		return c.Skip(body[i], "classification by policy map")
	}
	return nil
}

var trusts = map[string]fabric.Trust{"dscp": fabric.TrustDSCP, "cos": fabric.TrustPCP}

func (p *port) applyQoS(c *config, s stanza.Statement) {
	switch trust, isMode := trusts[s.Word(2)]; {
	case s.Is("qos trust") && s.Reset:
		p.trust = fabric.Fact[fabric.Trust]{}
	case s.Is("qos trust") && s.Negated:
		p.trust = fabric.Known(fabric.TrustPort, c.Origin(s))
	case s.Is("qos trust") && isMode:
		p.trust = fabric.Known(trust, c.Origin(s))
	case s.Is("qos cos"):
		p.defaultCoS = fabric.Fact[roce.Priority]{}
		if cos, err := roce.ParsePriority(s.Word(2)); err == nil && !s.Negated {
			p.defaultCoS = fabric.Known(cos, c.Origin(s))
		} else if !s.Negated {
			p.defaultCoS = stanza.Unsettled[roce.Priority](c.Skip(s, "this default CoS"))
		}
	case !s.Negated && !s.IsAny("qos dscp", "qos rewrite"):
		p.reclassified = c.Skip(s, "this QoS setting")
	}
}

func (p *port) applyPFC(c *config, s stanza.Statement) {
	priority, errPriority := roce.ParsePriority(s.Word(2))
	switch word := s.Word(1); {
	case s.Is("priority-flow-control pause watchdog") && len(s.Words) == 3:
		if p.unwatched = nil; s.Negated && !s.Reset {
			p.unwatched = c.Origin(s)
		}
	case s.Is("priority-flow-control pause watchdog"):
		p.watchdog.apply(c.Config, s)
	case word == "priority" && errPriority == nil && (s.Negated || s.Word(3) == "drop"):
		// Alone, the line does not say which other priorities are lossless.
		if p.noDrop.Value.Has(priority) {
			p.noDrop = fabric.Known(p.noDrop.Value&^roce.SetOf(priority), c.Origin(s))
		}
	case word == "priority" && errPriority == nil && s.Word(3) == "no-drop":
		if p.noDrop.Status != fabric.Unsettled {
			p.noDrop = fabric.Known(p.noDrop.Value|roce.SetOf(priority), c.Origin(s))
		}
	case s.Negated && (word == "" || word == "on" || word == "mode"), s.Is("priority-flow-control mode off"):
		p.pfc = fabric.Known(false, c.Origin(s))
	case word == "on", s.Is("priority-flow-control mode on"):
		p.pfc = fabric.Known(true, c.Origin(s))
	case s.Negated:
	case word == "priority":
		p.noDrop = stanza.Unsettled[roce.PrioritySet](c.Skip(s, "this PFC priority"))
	default:
		p.pfc = stanza.Unsettled[bool](c.Skip(s, "this PFC setting"))
	}
}

var watchdogActions = map[string]string{"drop": "drop", "no-drop": "forward", "notify-only": "alert", "errdisable": "drop"}

func (w *watchdog) apply(c *stanza.Config, s stanza.Statement) {
	switch action, isAction := watchdogActions[s.After("action", 1)]; {
	case s.Has("action") && s.Negated:
		w.action = fabric.Fact[string]{}
	case isAction:
		w.action = fabric.Known(action, c.Origin(s))
	case s.Negated && (s.Has("timeout") || s.Has("timer")):
		w.millis = fabric.Fact[int]{}
	case s.Has("timeout"):
		seconds, err := strconv.ParseFloat(s.After("timeout", 1), 64)
		switch {
		case err == nil && seconds == 0:
			w.millis = fabric.Fact[int]{Status: fabric.Unset, Origin: c.Origin(s)}
		case err == nil && seconds > 0 && seconds <= 3600:
			w.millis = fabric.Known(int(math.Round(seconds*1000)), c.Origin(s))
		default:
			w.millis = stanza.Unsettled[int](c.Skip(s, "this watchdog timeout"))
		}
	}
}

func (q *queue) apply(c *config, s stanza.Statement) {
	switch weight, isWeight := nos.Int(s.Word(2), 0, 100); {
	case s.Is("priority") && (s.Negated || s.Word(1) == "strict"):
		q.strict = fabric.Known(!s.Negated || s.Reset, c.Origin(s))
	case s.Is("bandwidth percent"):
		if q.weight = (fabric.Fact[int]{}); isWeight && !s.Negated {
			q.weight = fabric.Known(weight, c.Origin(s))
		}
	case s.IsAny("priority", "random-detect drop", "random-detect non-ect", "random-detect ecn count", "random-detect ecn delay"):
	case s.Negated:
		q.ecn = fabric.Fact[fabric.ECN]{Status: fabric.Unset, Origin: c.Origin(s)}
	default:
		if curve, ok := stanza.Curve(s, "max-mark-probability"); ok && s.Is("random-detect ecn") {
			q.ecn = fabric.Known(curve, c.Origin(s))
		} else {
			q.ecn = stanza.Unsettled[fabric.ECN](c.Skip(s, "this ECN setting"))
		}
	}
}
