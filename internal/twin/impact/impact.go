// Package impact prices each cause of a diagnosis in the twin.
package impact

import (
	"context"
	"fmt"
	"math"
	"reflect"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/twin"
	"rocectl/internal/twin/mirror"
	"rocectl/internal/twin/whatif"
)

// Limits on the work. Seeds are added in rounds for as long as they disagree.
const (
	maxCauses = 8
	maxRounds = 3
)

// Pricing says how causes are priced.
type Pricing struct {
	Workload mirror.Workload
	Progress func(share float64) // if set, hears how much is done
}

// Price sets the Impact of each cause, and returns what the twin assumed. A cause is priced alone, as faults
// hide each other: the fabric with every other cause repaired, against the fabric with all of them repaired.
func (p Pricing) Price(ctx context.Context, d *diagnose.Diagnosis) ([]mirror.Assumption, error) {
	if len(d.Causes) == 0 {
		return nil, nil
	}
	found, err := mirror.Build(d.Baseline)
	if err != nil {
		for _, c := range d.Causes {
			c.Impact = &diagnose.Impact{Text: "not simulated: " + err.Error()}
		}
		return nil, nil // the diagnosis stands without its prices
	}
	if _, err := p.Workload.Complete(found); err != nil {
		return nil, err
	}
	repaired, priced := repair(found, d.Causes, nil), min(len(d.Causes), maxCauses)
	for i, c := range d.Causes {
		if i >= priced {
			c.Impact = &diagnose.Impact{Text: fmt.Sprintf("not simulated: only the first %d causes are", maxCauses)}
			continue
		}
		batch := twin.Batch{Trim: func(r *twin.Result) { r.Ports = nil }}
		if p.Progress != nil {
			batch.Progress = func(share float64) { p.Progress((float64(i) + share) / float64(priced)) }
		}
		if c.Impact, err = p.price(ctx, batch, repaired, repair(found, d.Causes, c)); err != nil {
			return nil, err
		}
	}
	return found.Assumptions, nil
}

// repair returns the model with every cause mended but one, which may be nil.
func repair(found *mirror.Model, causes []*diagnose.Cause, but *diagnose.Cause) *mirror.Model {
	m := found.Clone()
	for _, c := range causes {
		for _, hit := range c.Faults {
			if c == but {
				break
			}
			// What the twin does not hold or does not simulate leaves it as it was, which price notices.
			_ = m.Repair(string(hit.Rule.ID), hit.Place)
			for _, change := range hit.Changes {
				_ = m.Apply(change)
			}
		}
	}
	return m
}

func (p Pricing) price(ctx context.Context, batch twin.Batch, repaired, faulty *mirror.Model) (*diagnose.Impact, error) {
	variants := []whatif.Variant{{Name: "repaired", Model: repaired}, {Name: "faulty", Model: faulty}}
	w := p.Workload
	var results []*twin.Result
	var difference whatif.Difference
	for round := 0; round == 0 || round < maxRounds && difference.Verdict == whatif.Unclear; round++ {
		var runs []twin.Experiment
		var err error
		if w, runs, err = whatif.Plan(variants, w, 1+uint64(round)*whatif.DefaultSeeds, whatif.DefaultSeeds); err != nil {
			return &diagnose.Impact{Text: "not simulated: " + err.Error()}, nil //nolint:nilerr // the diagnosis stands without its price
		}
		if reflect.DeepEqual(runs[0].Network, runs[len(runs)-1].Network) {
			return &diagnose.Impact{Text: "not simulated: the twin cannot reproduce this fault, so its cost is unknown"}, nil
		}
		more, err := batch.Run(ctx, runs)
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
		difference = whatif.Compare(results, variants[1].Name, variants[0].Name)
	}
	return word(difference, w), nil
}

func word(d whatif.Difference, w mirror.Workload) *diagnose.Impact {
	loss := math.Round(-10*d.Percent.Mean) / 10
	spread := fmt.Sprintf("%.0f%% to %.0f%% over %d seeds", -d.Percent.Max, -d.Percent.Min, d.Seeds)
	impact := &diagnose.Impact{BandwidthLossPercent: &loss, Workload: w.String()}
	switch d.Verdict {
	case whatif.Slower:
		impact.Text = fmt.Sprintf("costs %.0f%% of the bandwidth (%s)", loss, spread)
	case whatif.Unclear:
		impact.Text = fmt.Sprintf("its cost is within chance: %.0f%% of the bandwidth (%s)", loss, spread)
		loss = max(loss, 0)
	case whatif.Fails:
		impact.Text = "the job fails"
	case whatif.Same:
		impact.Text, loss = "this workload does not feel it", 0
	case whatif.Faster:
		impact.Text, loss = fmt.Sprintf("this workload does not feel it, and runs %.0f%% faster with it", -loss), 0
	default:
		impact.Text, impact.BandwidthLossPercent = "not priced: the job fails in the twin even with every cause repaired", nil
	}
	return impact
}
