package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"rocectl/internal/report"
	"rocectl/internal/twin"
	"rocectl/internal/twin/scenario"
)

func init() { commands = append(commands, simCommand) }

// simFlags are those of `sim`.
type simFlags struct {
	output  outputFlags
	sets    []string
	shard   string
	workers int
	seeds   int
	ports   portCount
	samples int
	whatIf  whatIfFlags
}

func simCommand() *cobra.Command {
	f := simFlags{ports: 10}
	cmd := &cobra.Command{
		Use:     "sim SCENARIO.yaml | EVIDENCE... | -d fabric.yaml",
		GroupID: groupMeasure,
		Short:   "Simulate a workload on a fabric, packet by packet",
		Long: "Simulate a workload on a fabric, packet by packet. Seeds and sweeps use all cores.\n" +
			"Given evidence or a design, it simulates your own fabric: as found, as designed and as changed, side by side.\n" +
			"The exit code is 1 if a job does not complete, as in a deadlock.",
		Example: "  rocectl sim examples/sim/pfc-victim.yaml\n" +
			"  rocectl sim examples/sim/ecmp.yaml --seeds 10 --set topology.spines=4 --format json\n" +
			"  rocectl sim evidence/ -d fabric.yaml --set ecn=50KB/400KB/100%@leaf[1-4]\n" +
			"  rocectl sim -d fabric.yaml --fault qos-trust@su3-n17 --snapshot twin.jsonl",
		RunE: f.run,
	}
	f.output.add(cmd, report.HTML)
	f.whatIf.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sets, "set", nil, "change a setting, as `KEY=VALUE`; on your own fabric, as SETTING=VALUE[@WHERE]")
	flags.IntVar(&f.seeds, "seeds", 0, "run `N` seeds of each variant")
	flags.StringVar(&f.shard, "shard", "", "run only part `I/N` of the runs, with I from 0, as in a Slurm array")
	flags.IntVar(&f.workers, "workers", 0, "run at most `N` simulations at once (default: one per core)")
	flags.Var(&f.ports, "ports", "report this many of each run's most troubled ports")
	flags.IntVar(&f.samples, "samples", 64, "keep at most `N` points in each port's time series")
	return cmd
}

func (f *simFlags) run(cmd *cobra.Command, args []string) error {
	if f.whatIf.evidence.namesFabric(cmd, args) {
		return f.runWhatIf(cmd, args)
	}
	if err := refuseFlags(cmd, new(whatIfFlags).add, "is for evidence or a design; change a scenario with --set"); err != nil && len(args) > 0 {
		return err
	}
	sets := f.sets
	if cmd.Flags().Changed("seeds") {
		sets = append(sets, "seeds="+strconv.Itoa(f.seeds))
	}
	s, err := readScenario(cmd, args, sets)
	if err != nil {
		return err
	}
	results, err := f.simulate(cmd, s.Experiments)
	if err != nil {
		return err
	}
	if err := f.output.report(cmd, report.NewSim(s.Title, results)); err != nil {
		return err
	}
	if slices.ContainsFunc(results, func(r *twin.Result) bool { return !r.OK() }) {
		return exitFound
	}
	return nil
}

// simulate runs this shard's experiments, and keeps the most troubled ports of each.
func (f *simFlags) simulate(cmd *cobra.Command, experiments []twin.Experiment) (results []*twin.Result, err error) {
	if f.workers < 0 || f.samples < 0 || f.samples == 1 {
		return nil, errors.New("--workers must not be negative, and --samples must be 0, or 2 or more")
	}
	if cmd.Flags().Changed("shard") {
		if experiments, err = twin.Shard(experiments, f.shard); err != nil {
			return nil, err
		}
	}
	for i := range experiments {
		experiments[i].Samples = f.samples
	}
	bar := newProgress(cmd, "simulating")
	defer bar.end()
	trim := func(r *twin.Result) { r.Ports = r.Hottest(int(f.ports)) }
	return twin.Batch{Workers: f.workers, Progress: bar.set, Trim: trim}.Run(cmd.Context(), experiments)
}

// readScenario reads the one file that args must name; - is standard input.
func readScenario(cmd *cobra.Command, args, sets []string) (*scenario.Scenario, error) {
	if len(args) != 1 {
		return nil, fmt.Errorf("name one scenario file, or evidence, or -d FILE; see %s --help", cmd.CommandPath())
	}
	if args[0] == "-" {
		return scenario.Read("standard input", cmd.InOrStdin(), sets...)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return scenario.Read(args[0], file, sets...)
}

// portCount is a flag that takes a number, or "all".
type portCount int

func (n *portCount) String() string { return strconv.Itoa(int(*n)) }
func (n *portCount) Type() string   { return "N|all" }

func (n *portCount) Set(word string) error {
	count, err := strconv.Atoi(word)
	if word == "all" {
		count = math.MaxInt
	} else if err != nil || count < 0 {
		return errors.New("use a number, or all")
	}
	*n = portCount(count)
	return nil
}
