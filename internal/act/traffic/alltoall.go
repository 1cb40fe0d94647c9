package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/model/fabric"
)

// AllToAll is a plan for running a collective: once, with and without some suspects, or in a search for slow hosts.
type AllToAll struct {
	Collective
	Hosts    []string
	Suspects []string // among Hosts
	Bisect   bool
	// Baseline holds healthy runs, of any size; nil if there is none.
	Baseline []*fabric.Benchmark
	// Tolerance is the percentage of bandwidth that a run may lack.
	Tolerance float64
}

// Trial is one run of a collective.
type Trial struct {
	Run *fabric.Benchmark
	// Baseline is the saved run of the same kind and size, or nil.
	Baseline *fabric.Benchmark
	// Best is the most bus bandwidth that the baseline, or any run of its size, reached.
	Best float64
	// Slow says that it failed, or fell short of Best.
	Slow bool
	// OverRDMA says that the RDMA counters of its hosts were seen to rise.
	OverRDMA bool
}

// Plan checks that the runs can be made and judged. It sends nothing.
func (t *AllToAll) Plan() error {
	switch others := without(t.Hosts, t.Suspects); {
	case len(t.Hosts) < 2:
		return errors.New("a collective crosses the fabric only on 2 hosts or more")
	case !(t.Tolerance > 0 && t.Tolerance < 100):
		return errors.New("--tolerance must be a percentage above 0 and below 100")
	case t.Bisect && len(t.Hosts) < 3:
		return errFewHosts
	case len(without(t.Suspects, t.Hosts)) > 0:
		return fmt.Errorf("the suspect %s is not one of the hosts", hostlist.Fold(without(t.Suspects, t.Hosts)))
	case len(t.Suspects) > 0 && len(others) < 2:
		return errors.New("--suspect needs 2 other hosts or more, to run without it")
	case t.Baseline != nil && !t.Bisect && len(t.Suspects) == 0 && t.baseline(len(t.Hosts)) == nil:
		return fmt.Errorf("the baseline has no good run of %s on %d hosts of %d GPUs, with sizes from %s to %s; runs of another shape are not comparable",
			t.Program, len(t.Hosts), t.GPUs, t.MinSize, t.MaxSize)
	}
	return t.Validate()
}

// Sets returns the hosts of the runs that are sure to be made.
// Each suspect takes the place of another host, as bandwidth depends on their number.
func (t *AllToAll) Sets() [][]string {
	if t.Bisect {
		half := (len(t.Hosts) + 1) / 2
		return [][]string{t.Hosts[:half], t.Hosts[len(t.Hosts)-half:]}
	}
	others := without(t.Hosts, t.Suspects)
	sets := [][]string{others}
	for _, suspect := range t.Suspects {
		// Its neighbour in the list gives way, being the likeliest to share its leaves.
		spare := others[min(len(without(t.Hosts[:slices.Index(t.Hosts, suspect)], t.Suspects)), len(others)-1)]
		sets = append(sets, without(t.Hosts, append(without(t.Suspects, []string{suspect}), spare)))
	}
	return sets
}

// baseline returns the best saved run on so many hosts, or nil.
func (t *AllToAll) baseline(hosts int) (best *fabric.Benchmark) {
	for _, saved := range t.Baseline {
		if run := t.matching(saved, hosts); run != nil && (best == nil || BusGBps(run) > BusGBps(best)) {
			best = run
		}
	}
	return best
}

func (t *AllToAll) slow(got, best float64) bool { return got < best*(1-t.Tolerance/100) }

// Run returns the runs, and the hosts that they show to be slow. With an error it returns what came before.
func (t *AllToAll) Run(ctx context.Context, progress func(string)) (trials []*Trial, culprits []string, err error) {
	search := Bisection{Slow: t.slow}
	search.Measure = func(hosts []string) (float64, error) {
		progress(fmt.Sprintf("run %d: %s", len(trials)+1, hostlist.Fold(hosts)))
		trial, err := t.run(ctx, hosts)
		if err != nil {
			return 0, err
		}
		trial.Baseline = t.baseline(len(hosts))
		trials = append(trials, trial)
		if trial.Baseline != nil {
			search.Expect(len(hosts), BusGBps(trial.Baseline))
		}
		return BusGBps(trial.Run), nil
	}
	if t.Bisect {
		culprits, err = search.Find(t.Hosts)
	} else {
		for _, hosts := range t.Sets() {
			if _, err = search.run(hosts); err != nil {
				break
			}
		}
	}
	for i, run := range search.runs {
		trials[i].Slow, trials[i].Best = search.isSlow(run), search.best[len(run.nodes)]
		if !t.Bisect && i > 0 && t.slow(run.score, search.runs[0].score) {
			culprits = append(culprits, t.Suspects[i-1])
		}
	}
	return trials, culprits, err
}

// Updated returns saved runs with run in place of any of its kind and size.
func (t *AllToAll) Updated(saved []*fabric.Benchmark, run *fabric.Benchmark) []*fabric.Benchmark {
	return append(slices.DeleteFunc(slices.Clone(saved), func(old *fabric.Benchmark) bool { return t.matching(old, len(run.Hosts)) != nil }), run)
}
