package whatif_test

import (
	"testing"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/whatif"
	"rocectl/internal/twin/workload"
)

// runs makes a result for each step time; 0 is a job that failed.
func runs(variant string, times []engine.Time) (results []*twin.Result) {
	for seed, step := range times {
		job := workload.Result{State: workload.Completed, Steps: workload.Spread{Mean: step}}
		if step == 0 {
			job.State = workload.Failed
		}
		results = append(results, &twin.Result{Variant: variant, Seed: uint64(seed), Jobs: []workload.Result{job}})
	}
	return results
}

func TestVerdicts(t *testing.T) {
	type times = []engine.Time
	for _, c := range []struct {
		before, after times
		want          whatif.Verdict
		percent       int
	}{
		{times{100, 200, 300}, times{200, 400, 600}, whatif.Slower, -50}, // paired by seed, however wide the spread
		{times{200, 200, 200}, times{100, 101, 99}, whatif.Faster, 100},
		{times{1000, 1000, 1000}, times{1005, 1005, 1005}, whatif.Same, 0},
		{times{100, 100, 100}, times{96, 108, 102}, whatif.Same, -2},
		{times{100, 100, 100}, times{100, 800, 100}, whatif.Unclear, -50},
		{times{100, 100, 100}, times{100, 0, 100}, whatif.Fails, -100},
		{times{100, 0, 100}, times{100, 100, 100}, whatif.Recovers, 0},
		{times{0, 0}, times{100, 0}, whatif.Broken, 0},
	} {
		d := whatif.Differences(append(runs("before", c.before), runs("after", c.after)...))[0]
		if off := d.Percent.Mean - float64(c.percent); d.Verdict != c.want || off < -0.6 || off > 0.6 {
			t.Errorf("%v to %v: %+v, want %s at %d%%", c.before, c.after, d, c.want, c.percent)
		}
	}
}
