package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
)

// tuner is one Run.
type tuner struct {
	Problem
	search
	result *Result
	seeds  []uint64 // the search's, then the fresh ones
	other  *bench   // of the held-out workload
}

func newTuner(p Problem, r *Result, room engine.Room, guards []twin.Experiment) *tuner {
	perWorkload := (p.Trials+1)*searchSeeds + (finalists+1)*(finalSeeds-searchSeeds) + int(knobCount)*finalSeeds + 2*confirmSeeds
	planned, done := float64(perWorkload*(len(p.Workloads)+len(guards))+2*confirmSeeds), 0.0
	newBench := func(workloads ...twin.Experiment) *bench {
		b := &bench{workloads: slices.Clone(workloads), present: r.Present, workers: p.Workers, samples: map[runKey]sample{}}
		for i := range b.workloads {
			b.workloads[i].Limit = cmp.Or(workloads[i].Limit, engine.DefaultLimit)
		}
		b.ran = func(runs float64) {
			if done += runs; p.Progress != nil {
				p.Progress(min(done/planned, 1))
			}
		}
		return b
	}
	first := p.Workloads[0].Seed
	t := &tuner{Problem: p, result: r, other: newBench(*p.HeldOut)}
	t.search = search{bench: newBench(slices.Concat(p.Workloads, guards)...), goal: p.Goal, room: room, random: rand.New(rand.NewPCG(first, 0x74756e65))}
	t.guards = len(guards)
	for i := range uint64(finalSeeds + confirmSeeds) {
		t.seeds = append(t.seeds, first+i)
	}
	return t
}

func (t *tuner) run(ctx context.Context) (err error) {
	r := t.result
	r.Verdict, r.SearchSeeds = NothingBetter, t.seeds[:finalSeeds]
	if t.trials, err = t.try(ctx, t.seeds[:searchSeeds], t.present); err != nil {
		return err
	}
	if t.trials[0].Unfinished > 0 {
		return errors.New("a job does not complete with the present settings, so there is nothing to compare with: `rocectl sim` shows why")
	}
	r.note(!t.marksFirst(t.present), "The present thresholds can pause or drop before they mark. Every setting that was tried marks first.")
	r.note(t.trials[0].Marks.Max == 0, "With the present settings, these workloads never fill a queue enough to be marked.")
	t.limitTime(t.seeds[0])
	if err := t.explore(ctx, t.seeds[:searchSeeds], t.Trials); err != nil {
		return err
	}
	markFront(t.trials)
	r.Trials = t.trials
	winner, found, err := t.choose(ctx, r.SearchSeeds)
	if !found {
		r.Because = []string{fmt.Sprintf("none of %d other settings improves %s by %.0f%% within the limits", len(t.trials)-1, t.goal, 100*leastGain)}
		return err
	}
	return t.confirm(ctx, winner)
}

// confirm judges one winner, once. Trying a runner-up after a failure would make these runs part of the search.
func (t *tuner) confirm(ctx context.Context, winner Settings) (err error) {
	r := t.result
	r.Verdict, r.Winner = Unconfirmed, &winner
	if r.Fresh, err = t.compare(ctx, t.bench, winner); err != nil {
		return err
	}
	if r.HeldOut, err = t.compare(ctx, t.other, winner); err != nil {
		return err
	}
	r.HeldOut.Workload = t.HeldOut.Variant
	if c := r.Fresh; c.GainPercent <= max(c.SpreadPercent, 100*leastGain) {
		r.Because = append(r.Because, fmt.Sprintf("on fresh seeds it gains %.1f%%, and seeds differ by %.1f%%", c.GainPercent, c.SpreadPercent))
	}
	if r.HeldOut.Present.Unfinished > 0 {
		r.Because = append(r.Because, "the held-out workload does not complete with the present settings")
	}
	r.note(r.HeldOut.Present.Marks.Max+r.HeldOut.Winner.Marks.Max == 0, "Nothing was marked in the held-out workload, so it says little of these settings.")
	if len(r.Because) == 0 {
		r.Verdict, r.Change = Improved, new(winner.From(t.present))
	}
	return nil
}

// compare runs the winner and the present settings on fresh seeds, and records the limits that it breaks.
func (t *tuner) compare(ctx context.Context, b *bench, winner Settings) (*Comparison, error) {
	seeds := t.seeds[finalSeeds:]
	outcomes, err := b.measure(ctx, seeds, t.present, winner)
	if err != nil {
		return nil, err
	}
	for _, broken := range b.breaches(outcomes[1], outcomes[0], true) {
		t.result.Because = append(t.result.Because, broken.text)
	}
	c := &Comparison{Seeds: seeds, Present: outcomes[0].Figures, Winner: outcomes[1].Figures}
	if before := t.goal.of(c.Present); before.Mean != 0 {
		c.GainPercent = 100 * t.goal.gain(c.Winner, c.Present)
		c.SpreadPercent = 100 * spread(before, t.goal.of(c.Winner)) / max(before.Mean, -before.Mean)
	}
	return c, nil
}
