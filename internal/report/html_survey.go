package report

import (
	"cmp"
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/fix"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report/page"
)

// detailedHits is the most places of a finding that each keep their own figures on the map.
const detailedHits = 256

// remarks is what the rules said of one port, or of a device as a whole.
type remarks struct {
	state page.State // of the findings alone
	lines []string
	needs []fix.Need
	// A port is paused by its peer, or pauses it.
	paused, pauses bool
}

// survey is the findings and the gaps in the evidence, by place.
type survey struct {
	*baseline.Baseline
	remarks map[fabric.Place]*remarks
	silent  map[string]bool // devices that gave no evidence, or only part
	unread  map[string]bool // hosts that are known only by name
}

// newSurvey marks each error as a fault unless it only shows an effect. Causes, if any, say better which is which.
func newSurvey(c *Check, causes []*diagnose.Cause) *survey {
	s := &survey{c.Result.Baseline, map[fabric.Place]*remarks{}, map[string]bool{}, map[string]bool{}}
	for _, name := range s.UnseenHosts() {
		s.unread[name] = true
	}
	roles := map[*rules.Hit]page.State{}
	for _, cause := range causes {
		for _, h := range slices.Concat(cause.Effects, cause.Victims) {
			roles[h] = max(roles[h], page.Affected)
		}
		for _, h := range cause.Faults {
			if roles[h] = max(roles[h], page.Warning); cause.Confidence != diagnose.Possible {
				roles[h] = page.Fault
			}
		}
	}
	for _, f := range c.Findings {
		for _, h := range f.Hits {
			text := h.Brief()
			if len(f.Hits) <= detailedHits {
				text = h.Text()
			}
			s.mark(h, cmp.Or(roles[h], stateOf(h)), severity(f).Text+" "+string(f.Rule)+": "+text)
		}
	}
	for _, u := range c.Unknown {
		for _, at := range u.Where {
			if r := s.add(at); !slices.Contains(r.needs, u.Need) {
				r.needs = append(r.needs, u.Need)
			}
		}
	}
	for _, problem := range s.Snapshot.Withheld() {
		if problem.Device != "" {
			s.silent[problem.Device] = true
			r := s.add(fabric.Place{Device: problem.Device})
			r.lines = append(r.lines, problem.Message)
		}
	}
	return s
}

func stateOf(h *rules.Hit) page.State {
	switch {
	case h.Symptom != "" && !h.Rule.Locates:
		return page.Affected
	case h.Severity == rules.Error && h.Waiver == nil:
		return page.Fault
	}
	return page.Warning
}

func (s *survey) mark(h *rules.Hit, state page.State, line string) {
	if h.Symptom == rules.Slow && h.Port == nil && state == page.Affected {
		state = page.Absent // every rank waits for the slowest, so a slow job sets no NIC apart
	}
	places := []fabric.Place{h.Place}
	if h.Other != nil && h.Symptom == "" { // either side may be the wrong one
		places = append(places, *h.Other)
	}
	for _, at := range places {
		r := s.add(at)
		if r.state = max(r.state, state); !slices.Contains(r.lines, line) {
			r.lines = append(r.lines, line)
		}
		storms := h.Symptom == rules.Storm && (h.Port == nil || h.Port.Device.Kind != fabric.Switch)
		r.pauses = r.pauses || storms
		r.paused = r.paused || !storms && slices.Contains([]rules.Symptom{rules.Paused, rules.Deadlock, rules.Storm}, h.Symptom)
	}
}

// key is the place under which a port is drawn. A pod's port is drawn as the host's beneath it.
func (s *survey) key(at fabric.Place) fabric.Place {
	if p := s.Snapshot.Port(at); p != nil {
		ports := p.Device.Host().Ports()
		if at.Port = p.Name; p.Device.Host() != p.Device {
			if i := slices.IndexFunc(ports, func(q *fabric.Port) bool { return q.Wire == p.Wire }); i >= 0 {
				at.Port = ports[i].Name
			}
		}
	}
	if d := s.Snapshot.Device(at.Device); d == nil || d.Kind != fabric.Switch {
		at.Port = fabric.ShortPortName(at.Port)
	}
	return fabric.Place{Device: at.Device, Port: at.Port}
}

func (s *survey) add(at fabric.Place) *remarks {
	at = s.key(at)
	if s.remarks[at] == nil {
		s.remarks[at] = new(remarks)
	}
	return s.remarks[at]
}

// at returns what was said of a key, which may be nothing.
func (s *survey) at(key fabric.Place) remarks {
	if r := s.remarks[key]; r != nil {
		return *r
	}
	return remarks{}
}
