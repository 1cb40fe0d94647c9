package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"rocectl/internal/report"
	"rocectl/internal/tune"
	"rocectl/internal/twin"
)

func init() { commands = append(commands, tuneCommand) }

// tuneFlags are those of `tune`.
type tuneFlags struct {
	output  outputFlags
	goal    choice[tune.Goal]
	sets    []string
	holdOut string
	trials  int
	workers int
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:     "tune SCENARIO.yaml",
		GroupID: groupMeasure,
		Short:   "Search ECN thresholds and DCQCN parameters in the twin",
		Long: "Search ECN thresholds and DCQCN parameters in the twin, and print the best as a change to the design.\n" +
			"The winner must hold on seeds and a workload that the search did not use. No device is changed.",
		Example: "  rocectl tune examples/sim/tune.yaml\n" +
			"  rocectl tune examples/sim/tune.yaml --goal latency --hold-out permutation",
		RunE: f.run,
	}
	f.output.add(cmd)
	f.goal.add(cmd, "goal", "the figure to improve", tune.Throughput, tune.Latency)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sets, "set", nil, "change a setting before the search, as `KEY=VALUE`")
	flags.StringVar(&f.holdOut, "hold-out", "", "confirm on the scenario's `VARIANT`, and keep it out of the search (default: a made-up workload)")
	flags.IntVar(&f.trials, "trials", tune.DefaultTrials, "try `N` settings")
	flags.IntVar(&f.workers, "workers", 0, "run at most `N` simulations at once (default: one per core)")
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, args []string) error {
	s, err := readScenario(cmd, args, f.sets)
	if err != nil {
		return err
	}
	doc := &report.Tune{Title: s.Title}
	workloads := slices.CompactFunc(s.Experiments, func(a, b twin.Experiment) bool { return a.Variant == b.Variant })
	if doc.Result, err = f.search(cmd, workloads); err != nil {
		return err
	}
	return f.output.report(cmd, doc)
}

func (f *tuneFlags) search(cmd *cobra.Command, workloads []twin.Experiment) (*tune.Result, error) {
	bar := newProgress(cmd, "tuning")
	defer bar.end()
	problem := tune.Problem{Goal: f.goal.value, Trials: f.trials, Workers: f.workers, Progress: bar.set}
	for _, e := range workloads {
		if f.holdOut != "" && e.Variant == f.holdOut {
			problem.HeldOut = &e
		} else {
			problem.Workloads = append(problem.Workloads, e)
		}
	}
	if f.holdOut != "" && problem.HeldOut == nil {
		return nil, fmt.Errorf("--hold-out: there is no variant named %q", f.holdOut)
	}
	return tune.Run(cmd.Context(), problem)
}
