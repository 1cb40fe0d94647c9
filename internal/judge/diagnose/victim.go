package diagnose

import (
	"cmp"
	"slices"

	"rocectl/internal/judge/rules"
)

// outweighs is how many times larger than the culprit's own an effect must be to be no victim's.
const outweighs = 10

// absorb makes each unexplained effect of a kind a victim of the best cause that can have it from afar.
func (q *inquiry) absorb(s rules.Symptom) {
	for _, c := range q.ableToCause(s) {
		own := q.ownLoss(c, s)
		for _, e := range q.open(s) {
			if e.Rule.Locates || (own > 0 && isProven(e) && e.Weight > outweighs*own) {
				continue
			}
			tied := q.closestTie(c.Faults, e)
			if tied == apart {
				continue
			}
			q.explained[e] = true
			c.Victims = append(c.Victims, e)
			lead := c.Faults[0]
			telling := c.lead.Signature == s || spreads(lead.Symptom)
			if telling && tied == shared && isError(lead) && isProven(e) {
				c.Confidence = Confirmed
			}
		}
	}
}

// ableToCause returns the causes that can lie behind effects of a kind elsewhere, the best first.
func (q *inquiry) ableToCause(s rules.Symptom) (able []*Cause) {
	if len(q.open(s)) == 0 {
		return nil
	}
	fitness := map[*Cause]float64{}
	for _, c := range q.Causes {
		if c.Confidence == Possible || !causes(c.Faults, s) || !q.reaches(c, s) {
			continue
		}
		able = append(able, c)
		fitness[c] = q.score(c) + float64(c.Confidence.strength())
		if c.lead.Signature == s {
			fitness[c]++
		}
	}
	slices.SortStableFunc(able, func(a, b *Cause) int { return cmp.Compare(fitness[b], fitness[a]) })
	return able
}

// ownLoss is the greatest loss that a faulty host shows itself, or 0.
func (q *inquiry) ownLoss(c *Cause, s rules.Symptom) (own float64) {
	if s != rules.Loss || q.onSwitch(c.Faults[0]) {
		return 0
	}
	for _, e := range c.Effects {
		if e.Symptom == s && isProven(e) {
			own = max(own, e.Weight)
		}
	}
	return own
}

// reaches reports whether a cause can lie behind effects elsewhere. A host that loses others' packets shows it itself.
func (q *inquiry) reaches(c *Cause, s rules.Symptom) bool {
	if s != rules.Loss && s != rules.Drops {
		return true
	}
	lead := c.Faults[0]
	showsIt := slices.ContainsFunc(c.Effects, isProven) || slices.ContainsFunc(c.Victims, isProven) || lead.Symptom != ""
	return showsIt || q.onSwitch(lead) || q.unsampled[lead.Place.Device]
}

// spreads reports whether an effect stops every job of its fabric, not only its own.
func spreads(s rules.Symptom) bool { return s == rules.Storm || s == rules.Deadlock }

// score is how much of what was observed a cause explains: for each kind of effect its share, a victim's at half.
func (q *inquiry) score(c *Cause) float64 {
	own := map[rules.Symptom]float64{}
	seen := map[*rules.Hit]bool{}
	for _, e := range slices.Concat(c.Faults, c.Effects) {
		if e.Symptom != "" && !seen[e] {
			own[e.Symptom] += weightNow(e)
			seen[e] = true
		}
	}
	for _, e := range c.Victims {
		own[e.Symptom] += weightNow(e) / 2
	}
	var score float64
	for _, s := range rules.Symptoms {
		if own[s] == 0 {
			continue
		}
		var all float64
		for _, e := range q.effects[s] {
			all += weightNow(e)
		}
		share := own[s] / all
		if spreads(s) {
			share *= 3
		}
		score += share
	}
	return score
}

func weightNow(e *rules.Hit) float64 {
	if e.Unproven {
		return 0
	}
	return e.Weight
}
