package diagnose

import (
	"slices"

	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// outweighs is how many times larger than the culprit's own an effect must be to be no victim's.
const outweighs = 10

// inquiry is the state of one diagnosis.
type inquiry struct {
	*Diagnosis
	faults    []*rules.Hit
	effects   map[rules.Symptom][]*rules.Hit
	onDevice  map[string][]*rules.Hit // effects, by the device that shows them or that they point to
	explained map[*rules.Hit]bool
	like      map[string]*Cause // by the signature of its faults
	unsampled map[string]bool   // hosts that have no two samples of busy counters
}

func newInquiry(d *Diagnosis) *inquiry {
	q := &inquiry{
		Diagnosis: d, effects: map[rules.Symptom][]*rules.Hit{}, onDevice: map[string][]*rules.Hit{},
		explained: map[*rules.Hit]bool{}, like: map[string]*Cause{}, unsampled: map[string]bool{},
	}
	for _, f := range d.Findings {
		for _, h := range f.Hits {
			switch {
			case f.Waived:
			case h.Symptom == "":
				q.faults = append(q.faults, h)
			default:
				q.effects[h.Symptom] = append(q.effects[h.Symptom], h)
				q.onDevice[h.Place.Device] = append(q.onDevice[h.Place.Device], h)
				if h.Other != nil && h.Other.Device != h.Place.Device {
					q.onDevice[h.Other.Device] = append(q.onDevice[h.Other.Device], h)
				}
			}
		}
	}
	q.dropDarkPorts()
	for _, u := range d.Unknown {
		for _, at := range u.Where {
			if u.Rule == "traffic-loss" {
				q.unsampled[at.Device] = true
			}
		}
	}
	return q
}

// dropDarkPorts takes from the faults each switch port that is down because the NIC at its far end is missing.
func (q *inquiry) dropDarkPorts() {
	missing := map[fabric.Place]bool{}
	for _, h := range q.faults {
		if h.Rule.ID == "device-missing" {
			missing[fabric.Place{Device: h.Place.Device}] = true
		}
	}
	q.faults = slices.DeleteFunc(q.faults, func(h *rules.Hit) bool {
		if h.Root != rules.DeadLink || h.Port == nil {
			return false
		}
		far, _ := q.Baseline.Topo.Peer(h.Port)
		return far.Port == nil && missing[fabric.Place{Device: far.Place.Device}]
	})
}

// open returns the effects of a kind that no cause explains yet.
func (q *inquiry) open(s rules.Symptom) []*rules.Hit {
	return slices.DeleteFunc(slices.Clone(q.effects[s]), func(h *rules.Hit) bool { return q.explained[h] })
}

func (q *inquiry) onSwitch(h *rules.Hit) bool {
	d := q.Baseline.Snapshot.Device(h.Place.Device)
	return d == nil && h.Place.Port != "" || d != nil && d.Kind == fabric.Switch
}

// nearby returns the effects that a fault can have and that show at it: on its port, anywhere on its switch,
// or at the other end of its cable.
func (q *inquiry) nearby(f *fault) []*rules.Hit {
	var near []*rules.Hit
	seen := map[*rules.Hit]bool{}
	look := func(h *rules.Hit, at fabric.Place) {
		covers := func(other fabric.Place) bool {
			return other.Device == at.Device && (at.Port == "" || other.Port == "" || other.Port == at.Port)
		}
		for _, e := range q.onDevice[at.Device] {
			if !seen[e] && e.Rule != h.Rule && h.Rule.Causes(e.Symptom) && (covers(e.Place) || e.Other != nil && covers(*e.Other)) {
				seen[e], near = true, append(near, e)
			}
		}
	}
	for _, h := range f.hits {
		if q.onSwitch(h) {
			look(h, fabric.Place{Device: h.Place.Device})
		} else {
			look(h, h.Place)
		}
		if h.Port != nil {
			if far, cabled := q.Baseline.Topo.Peer(h.Port); cabled {
				look(h, far.Place)
			}
		}
	}
	return near
}

// accuse makes a fault a cause, or part of one like it. An error whose effect shows beside it is confirmed.
func (q *inquiry) accuse(f *fault, confidence Confidence) {
	near := q.nearby(f)
	sure := slices.ContainsFunc(f.hits, func(h *rules.Hit) bool { return h.Sure })
	if f.lead.Severity == rules.Error && confidence == Likely && (sure || len(near) > 0 && f.lead.Symptom == "") {
		confidence = Confirmed
	}
	signature := f.signature()
	c := q.like[signature]
	if c == nil {
		c = q.newCause(f.lead.Rule, confidence)
		q.like[signature] = c
	}
	if confidence.strength() > c.Confidence.strength() {
		c.Confidence = confidence
	}
	f.accused, c.Faults, c.Effects = true, append(c.Faults, f.hits...), append(c.Effects, near...)
	if confidence != Possible {
		q.explain(near)
	}
}

func (q *inquiry) newCause(rule *rules.Rule, confidence Confidence) *Cause {
	c := &Cause{Rule: rule.ID, Confidence: confidence, lead: rule}
	q.Causes = append(q.Causes, c)
	return c
}

func (q *inquiry) explain(effects []*rules.Hit) {
	for _, e := range effects {
		q.explained[e] = true
	}
}

// tryWarnings accuses the warnings beside which an unexplained effect of a kind shows.
func (q *inquiry) tryWarnings(doubtful []*fault, s rules.Symptom) {
	open := map[*rules.Hit]bool{}
	for _, e := range q.open(s) {
		if e.Severity == rules.Error || e.Suspect {
			open[e] = true
		}
	}
	for _, f := range doubtful {
		if len(open) == 0 || f.accused || !causes(f.hits, s) || !slices.ContainsFunc(q.nearby(f), func(e *rules.Hit) bool { return open[e] }) {
			continue
		}
		if f.suspect() && s != rules.Slow || f.lead.Rule.Signature == s {
			q.accuse(f, Likely)
		} else {
			q.accuse(f, Possible)
		}
	}
}

// absorb gives the unexplained effects of a kind, as its victims, to the best cause that can have them from afar.
func (q *inquiry) absorb(s rules.Symptom) {
	var best *Cause
	var bestScore float64
	for _, c := range q.Causes {
		if c.Confidence == Possible || !causes(c.Faults, s) || !q.reaches(c, s) {
			continue
		}
		score := q.score(c) + float64(c.Confidence.strength())
		if c.lead.Signature == s {
			score++
		}
		if best == nil || score > bestScore {
			best, bestScore = c, score
		}
	}
	if best == nil {
		return
	}
	var own float64
	for _, e := range best.Effects {
		if e.Symptom == s && s == rules.Loss && !q.onSwitch(best.Faults[0]) {
			own = max(own, e.Weight)
		}
	}
	for _, e := range q.open(s) {
		if e.Rule.Locates || own > 0 && e.Weight > outweighs*own {
			continue
		}
		q.explained[e], best.Victims = true, append(best.Victims, e)
		if lead := best.Faults[0]; lead.Severity == rules.Error && (best.lead.Signature == s || lead.Symptom == rules.Storm || lead.Symptom == rules.Deadlock) {
			best.Confidence = Confirmed
		}
	}
}

// reaches reports whether a cause can lie behind effects elsewhere. A host that loses others' packets shows it itself.
func (q *inquiry) reaches(c *Cause, s rules.Symptom) bool {
	lead := c.Faults[0]
	return s != rules.Loss && s != rules.Drops || len(c.Effects)+len(c.Victims) > 0 || lead.Symptom != "" || q.onSwitch(lead) || q.unsampled[lead.Place.Device]
}

// score is how much of what was observed a cause explains: for each kind of effect its share, a victim's at half.
func (q *inquiry) score(c *Cause) float64 {
	own := map[rules.Symptom]float64{}
	seen := map[*rules.Hit]bool{}
	for _, e := range slices.Concat(c.Faults, c.Effects) {
		if e.Symptom != "" && !seen[e] {
			own[e.Symptom], seen[e] = own[e.Symptom]+e.Weight, true
		}
	}
	for _, e := range c.Victims {
		own[e.Symptom] += e.Weight / 2
	}
	var score float64
	for _, s := range rules.Symptoms {
		if own[s] > 0 {
			var all float64
			for _, e := range q.effects[s] {
				all += e.Weight
			}
			if score += own[s] / all; s == rules.Storm || s == rules.Deadlock { // these stop every job, not only their own
				score += 2 * own[s] / all
			}
		}
	}
	return score
}
