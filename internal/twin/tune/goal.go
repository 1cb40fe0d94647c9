package tune

import (
	"cmp"
	"fmt"

	"rocectl/internal/twin"
)

// Goal is the figure to improve. The other figures must stay within limits.
type Goal string

// The goals.
const (
	Throughput Goal = "throughput"
	Latency    Goal = "latency"
)

// Limits on what the goal may cost, on each workload, against the present settings.
const (
	delayRise      = 0.25 // of the p99 round trip and of pause time, as a share
	throughputFall = 0.02 // as a share
	pausedRise     = 1.0  // percentage points that pause time may always rise
	// leastGain is the smallest gain that is worth changing a setting for, as a share.
	leastGain = 0.02
)

// of returns the goal's figure, signed so that more is better.
func (g Goal) of(f Figures) twin.Range {
	if g == Latency {
		return twin.Range{Mean: -f.Latency.Mean, Min: -f.Latency.Max, Max: -f.Latency.Min}
	}
	return f.Throughput
}

// breach is a limit that some figures break.
type breach struct {
	by   float64 // a share, for ranking
	text string
}

// breaches lists the limits that are broken, on any workload. With noise, a limit is first widened to the
// spread between seeds.
func (b *bench) breaches(o, present outcome, noise bool) []breach {
	var list []breach
	for w, now := range o.each {
		before, on := present.each[w], "on "+cmp.Or(b.workloads[w].Variant, "the workload")+", "
		check := func(worse, allowed, scale float64, now, before twin.Range, format string) {
			if noise {
				allowed = max(allowed, spread(now, before))
			}
			if by := worse*(now.Mean-before.Mean) - allowed; by > 0 {
				list = append(list, breach{by / scale, on + fmt.Sprintf(format, before.Mean, now.Mean)})
			}
		}
		if now.Unfinished > before.Unfinished {
			list = append(list, breach{10, on + "a job does not complete"})
			continue
		}
		t, l := before.Throughput, before.Latency
		check(-1, throughputFall*t.Mean, t.Mean, now.Throughput, t, "throughput falls from %.1f to %.1f Gb/s")
		check(1, delayRise*l.Mean, l.Mean, now.Latency, l, "the p99 round trip rises from %.1f to %.1f us")
		check(1, max(delayRise*before.Paused.Mean, pausedRise), 10, now.Paused, before.Paused, "pause time rises from %.1f%% to %.1f%%")
	}
	return list
}

// spread is the wider of two ranges over seeds.
func spread(a, b twin.Range) float64 { return max(a.Max-a.Min, b.Max-b.Min) }

// gain is the improvement of the goal, as a share of its present mean.
func (g Goal) gain(f, present Figures) float64 {
	before := g.of(present).Mean
	return (g.of(f).Mean - before) / max(before, -before)
}
