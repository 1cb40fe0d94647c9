package tune

import (
	"context"
	"slices"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
)

// hottestReplayed is how many of each run's most troubled ports a Replay keeps.
const hottestReplayed = 2

// Replay is one workload on the first fresh seed, with the time series of a few ports.
type Replay struct {
	HeldOut bool
	// Runs has the present settings and then, if there is one, the winner. Each lists the same ports, in the same order.
	Runs []*twin.Result
}

// replay fills in the result's Replays. Only a winner is run on the held-out workload.
func (t *tuner) replay(ctx context.Context) error {
	settings, workloads := []Settings{t.present}, slices.Clone(t.workloads)
	if winner := t.result.Winner; winner != nil {
		settings, workloads = append(settings, *winner), append(workloads, t.other.workloads...)
	}
	for i, e := range workloads {
		e.Seed, e.Samples = t.seeds[finalSeeds], twin.DefaultSamples
		var experiments []twin.Experiment
		for _, s := range settings {
			experiments = append(experiments, t.with(s, e))
		}
		runs, err := twin.Batch{Workers: t.workers}.Run(ctx, experiments)
		if err != nil {
			return err
		}
		keepTroubled(runs)
		t.result.Replays = append(t.result.Replays, Replay{HeldOut: i == len(t.workloads), Runs: runs})
	}
	return nil
}

// keepTroubled leaves every run with the ports that are among the hottest, or the most paused, of any.
func keepTroubled(runs []*twin.Result) {
	var troubled []engine.End
	for _, r := range runs {
		ports := r.Hottest(hottestReplayed)
		if most := r.MostPaused(); most.Paused > 0 {
			ports = append(ports, *most)
		}
		for _, p := range ports {
			if !slices.Contains(troubled, p.End) {
				troubled = append(troubled, p.End)
			}
		}
	}
	for _, r := range runs {
		kept := make([]engine.PortReport, len(troubled))
		for i, end := range troubled {
			kept[i] = *r.Port(end)
		}
		r.Ports = kept
	}
}
