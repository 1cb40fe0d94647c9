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
	f.output.add(cmd, report.HTML)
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
	problem, err := load(cmd, args, doc)
	if err != nil {
		return err
	}
	if doc.Result, err = f.search(cmd, problem); err != nil {
		return err
	}
	return f.output.report(cmd, doc)
}

// fromScenario returns each variant, on its first seed, as a workload.
func (f *tuneFlags) fromScenario(cmd *cobra.Command, args []string, doc *report.Tune) (p tune.Problem, err error) {
	if err := refuseFlags(cmd, new(whatIfFlags).add, "is for evidence or a design; change a scenario with --set"); err != nil && len(args) > 0 {
		return p, err
	}
	s, err := readScenario(cmd, args, f.sets)
	if err != nil {
		return p, err
	}
	doc.Title = s.Title
	p.Workloads = slices.CompactFunc(s.Experiments, func(a, b twin.Experiment) bool { return a.Variant == b.Variant })
	return p, nil
}

// fromFabric returns one workload on the user's own fabric, as found.
func (f *tuneFlags) fromFabric(cmd *cobra.Command, args []string, doc *report.Tune) (p tune.Problem, err error) {
	w, err := f.workload.workload(cmd)
	if err != nil {
		return p, err
	}
	base, err := f.evidence.loadFabric(cmd, args)
	if err != nil {
		return p, err
	}
	model, err := mirror.Build(base)
	if err != nil {
		return p, err
	}
	if _, err = changeModel(model, nil, f.sets); err != nil {
		return p, err
	}
	// Bursts would count towards the goal, and the search brings an incast of its own.
	w.Congestion = cmp.Or(w.Congestion, mirror.Idle)
	if w, err = w.Complete(model); err != nil {
		return p, err
	}
	doc.Workload, doc.Assumptions = &w, model.Assumptions
	for port := range base.Snapshot.Ports() {
		p.SpectrumX = p.SpectrumX || port.IsRDMA() && slices.Contains(w.Hosts, port.Device.Name) && base.SpectrumX(port)
	}
	p.Workloads, err = model.Experiments("the "+string(w.Kind), w, f.seed, 1)
	return p, err
}

func (f *tuneFlags) search(cmd *cobra.Command, p tune.Problem) (*tune.Result, error) {
	if f.holdOut != "" {
		i := slices.IndexFunc(p.Workloads, func(e twin.Experiment) bool { return e.Variant == f.holdOut })
		if i < 0 {
			return nil, fmt.Errorf("--hold-out: there is no variant named %q", f.holdOut)
		}
		p.HeldOut = new(p.Workloads[i])
		p.Workloads = slices.Delete(p.Workloads, i, i+1)
	}
	bar := newProgress(cmd, "tuning")
	defer bar.end()
	p.Goal, p.Trials, p.Workers, p.Progress = f.goal.value, f.trials, f.workers, bar.set
	return tune.Run(cmd.Context(), p)
}
