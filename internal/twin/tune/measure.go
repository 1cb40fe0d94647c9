package tune

import (
	"context"
	"math"
	"slices"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/workload"
)

// Figures is how some settings did, over seeds. With several jobs or workloads, a seed's throughput and
// latency are geometric means, so that each counts alike, and its pause time is the worst.
type Figures struct {
	Throughput twin.Range `json:"throughput_gbps"` // a job's payload over its time
	Latency    twin.Range `json:"rtt_p99_us"`
	Paused     twin.Range `json:"paused_percent"` // share of the run for which the most paused port was stopped
	Marks      twin.Range `json:"ecn_marks"`
	Unfinished int        `json:"unfinished_runs,omitempty"`
}

// sample is one run, or the mean of one seed's runs.
type sample struct {
	throughput, latency, paused, marks float64
	elapsed                            engine.Time
	finished                           bool
}

func sampleOf(r *twin.Result) sample {
	s := sample{latency: r.Stats.RTT99.Micros(), marks: float64(r.Stats.Marks), elapsed: r.Elapsed, finished: r.OK()}
	jobs := slices.DeleteFunc(slices.Clone(r.Jobs), func(j workload.Result) bool { return j.State == workload.Background })
	s.throughput = geometricMean(jobs, func(j workload.Result) float64 { return j.GoodputGbps })
	s.paused = r.PausedPercent(r.MostPaused())
	return s
}

func geometricMean[T any](items []T, figure func(T) float64) float64 {
	return math.Exp(twin.RangeOf(items, func(item T) float64 { return math.Log(figure(item)) }).Mean)
}

// figuresOf summarises runs by seed, then workload.
func figuresOf(seeds [][]sample) Figures {
	over := func(figure func([]sample) float64) twin.Range { return twin.RangeOf(seeds, figure) }
	f := Figures{
		Throughput: over(func(runs []sample) float64 {
			return geometricMean(runs, func(s sample) float64 { return s.throughput })
		}),
		Latency: over(func(runs []sample) float64 { return geometricMean(runs, func(s sample) float64 { return s.latency }) }),
		Paused:  over(func(runs []sample) float64 { return twin.RangeOf(runs, func(s sample) float64 { return s.paused }).Max }),
		Marks:   over(func(runs []sample) float64 { return twin.RangeOf(runs, func(s sample) float64 { return s.marks }).Mean }),
	}
	for _, s := range slices.Concat(seeds...) {
		if !s.finished {
			f.Unfinished++
		}
	}
	return f
}

// outcome is how some settings did on a bench.
type outcome struct {
	Figures           // over the workloads that count towards the goal
	each    []Figures // by workload, guards included
}

// bench runs settings on workloads, and remembers what it has run.
type bench struct {
	workloads []twin.Experiment
	guards    int // how many of the last workloads only have to stay within the limits
	present   Settings
	workers   int
	ran       func(runs float64) // hears of each part of a run that is done
	samples   map[runKey]sample
}

type runKey struct {
	settings Settings
	workload int
	seed     uint64
}

// measure returns the outcome of each of the settings over the same seeds.
func (b *bench) measure(ctx context.Context, seeds []uint64, settings ...Settings) ([]outcome, error) {
	if err := b.runMissing(ctx, seeds, settings); err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(settings))
	for i, s := range settings {
		outcomes[i].Figures = b.figures(s, seeds, 0, len(b.workloads)-b.guards)
		for w := range b.workloads {
			outcomes[i].each = append(outcomes[i].each, b.figures(s, seeds, w, w+1))
		}
	}
	return outcomes, nil
}

// figures summarises the workloads from first up to end.
func (b *bench) figures(s Settings, seeds []uint64, first, end int) Figures {
	bySeed := make([][]sample, len(seeds))
	for n, seed := range seeds {
		for w := first; w < end; w++ {
			bySeed[n] = append(bySeed[n], b.samples[runKey{s, w, seed}])
		}
	}
	return figuresOf(bySeed)
}

// with returns a workload on a copy of its network that has the settings.
func (b *bench) with(s Settings, e twin.Experiment) twin.Experiment {
	e.Network = s.From(b.present).apply(e.Network)
	return e
}

func (b *bench) runMissing(ctx context.Context, seeds []uint64, settings []Settings) error {
	var keys []runKey
	var experiments []twin.Experiment
	for _, s := range settings {
		for w, e := range b.workloads {
			e = b.with(s, e)
			for _, e.Seed = range seeds {
				key := runKey{s, w, e.Seed}
				if _, done := b.samples[key]; !done && !slices.Contains(keys, key) {
					keys, experiments = append(keys, key), append(experiments, e)
				}
			}
		}
	}
	var reported float64
	results, err := twin.Batch{
		Workers:  b.workers,
		Progress: func(share float64) { b.ran((share - reported) * float64(len(keys))); reported = share },
		Trim:     func(r *twin.Result) { r.Ports = []engine.PortReport{*r.MostPaused()} },
	}.Run(ctx, experiments)
	for i, r := range results {
		b.samples[keys[i]] = sampleOf(r)
	}
	return err
}

// patience is how many times longer than with the present settings a run may take before it is given up.
const patience = 10

// limitTime keeps bad settings from running long, as they would beside a job in the background.
// The present settings must have been measured on the seed.
func (b *bench) limitTime(seed uint64) {
	for w := range b.workloads {
		e := &b.workloads[w]
		e.Limit = min(patience*b.samples[runKey{b.present, w, seed}].elapsed+engine.Second/10, e.Limit)
	}
}
