package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"rocectl/internal/report"
	"rocectl/internal/tune"
	"rocectl/internal/twin"
	"rocectl/internal/twin/mirror"
)

func init() { commands = append(commands, tuneCommand) }

// tuneFlags are those of `tune`.
type tuneFlags struct {
	output   outputFlags
	evidence evidenceFlags
	workload workloadFlags
	seed     uint64
	goal     choice[tune.Goal]
	sets     []string
	holdOut  string
	trials   int
	workers  int
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:     "tune SCENARIO.yaml | EVIDENCE... | -d fabric.yaml",
		GroupID: groupMeasure,
		Short:   "Search ECN thresholds and DCQCN parameters in the twin",
		Long: "Search ECN thresholds and DCQCN parameters in the twin, and print the best as a change to the design.\n" +
			"The winner must hold on seeds and a workload that the search did not use. No device is changed.",
		Example: "  rocectl tune examples/sim/tune.yaml\n" +
			"  rocectl tune examples/sim/tune.yaml --goal latency --hold-out permutation\n" +
			"  rocectl tune evidence/ -d fabric.yaml --workload alltoall --bytes 64MiB",
		RunE: f.run,
	}
	f.output.add(cmd)
	f.evidence.add(cmd)
	f.workload.add(cmd)
	f.goal.add(cmd, "goal", "the figure to improve", tune.Throughput, tune.Latency)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sets, "set", nil, "change a setting before the search, as `KEY=VALUE`; on your own fabric, as SETTING=VALUE[@WHERE]")
	flags.StringVar(&f.holdOut, "hold-out", "", "confirm on the scenario's `VARIANT`, and keep it out of the search (default: a made-up workload)")
	flags.Uint64Var(&f.seed, "seed", 1, "the first seed on your own fabric, `N`")
	flags.IntVar(&f.trials, "trials", tune.DefaultTrials, "try `N` settings")
	flags.IntVar(&f.workers, "workers", 0, "run at most `N` simulations at once (default: one per core)")
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, args []string) error {
	load, doc := f.fromScenario, new(report.Tune)
	if f.evidence.namesFabric(cmd, args) {
		load = f.fromFabric
	}
	workloads, err := load(cmd, args, doc)
	if err != nil {
		return err
	}
	if doc.Result, err = f.search(cmd, workloads); err != nil {
		return err
	}
	return f.output.report(cmd, doc)
}

// fromScenario returns each variant, on its first seed, as a workload.
func (f *tuneFlags) fromScenario(cmd *cobra.Command, args []string, doc *report.Tune) ([]twin.Experiment, error) {
	if err := refuseWhatIfFlags(cmd); err != nil && len(args) > 0 {
		return nil, err
	}
	s, err := readScenario(cmd, args, f.sets)
	if err != nil {
		return nil, err
	}
	doc.Title = s.Title
	return slices.CompactFunc(s.Experiments, func(a, b twin.Experiment) bool { return a.Variant == b.Variant }), nil
}

// fromFabric returns one workload on the user's own fabric, as found.
func (f *tuneFlags) fromFabric(cmd *cobra.Command, args []string, doc *report.Tune) ([]twin.Experiment, error) {
	w, err := f.workload.workload(cmd)
	if err != nil {
		return nil, err
	}
	base, err := f.evidence.loadFabric(cmd, args)
	if err != nil {
		return nil, err
	}
	model, err := mirror.Build(base)
	if err != nil {
		return nil, err
	}
	if _, err = changeModel(model, nil, f.sets); err != nil {
		return nil, err
	}
	// Bursts would count towards the goal, and the search brings an incast of its own.
	w.Congestion = cmp.Or(w.Congestion, mirror.Idle)
	if w, err = w.Complete(model); err != nil {
		return nil, err
	}
	doc.Workload, doc.Assumptions = &w, model.Assumptions
	return model.Experiments("the "+string(w.Kind), w, f.seed, 1)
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
