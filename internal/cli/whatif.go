package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rocectl/internal/baseline"
	"rocectl/internal/fabric"
	"rocectl/internal/read"
	"rocectl/internal/report"
	"rocectl/internal/twin"
	"rocectl/internal/twin/mirror"
	"rocectl/internal/twin/whatif"
)

// whatIfFlags are those of `sim` on the user's own fabric.
type whatIfFlags struct {
	evidence          evidenceFlags
	workload          workloadFlags
	faults, proposed  []string
	proposedDesign    designFlag
	seed              uint64
	snapshot, capture outputFlags
	link              string
}

func (f *whatIfFlags) add(cmd *cobra.Command) {
	f.evidence.add(cmd)
	f.workload.add(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.faults, "fault", nil, "inject a fault, as `RULE[=VALUE][@WHERE]`")
	flags.StringArrayVar(&f.proposed, "proposed", nil, "also try the fabric with this `EVIDENCE`, such as a new switch config, laid over it")
	flags.StringVar(&f.proposedDesign.path, "proposed-design", "", "also try the fabric as this design `FILE` would have it")
	flags.Uint64Var(&f.seed, "seed", 1, "the first seed on your own fabric, `N`")
	flags.StringVar(&f.snapshot.path, "snapshot", "", "write what collect would read after the first seed to `FILE`")
	flags.StringVar(&f.capture.path, "pcap", "", "write a capture of one link on the first seed to `FILE`")
	flags.StringVar(&f.link, "link", "", "the link to capture, as `DEVICE:PORT` (default: the first of the job's first host)")
}

// scenarioStart matches a key that only a scenario has, or the line that one begins with.
var scenarioStart = regexp.MustCompile(`(?m:(^|[{,]\s*)\s*"?(topology|jobs)"?\s*:(\s|$|[{\[]))|\A(\x{FEFF})?(\s*(#.*|---)\n)*\s*(version|title|profile)\s*:`)

// namesFabric reports whether the command line asks for the user's own fabric, and not for a scenario. Content decides.
func (f *evidenceFlags) namesFabric(cmd *cobra.Command, args []string) bool {
	const head = 64 << 10
	if len(args) != 1 {
		return len(args) > 1 || f.design.path != "" || f.live.asked()
	}
	var start bytes.Buffer
	if args[0] == "-" {
		_, _ = io.CopyN(&start, cmd.InOrStdin(), head) // the reader that follows meets any error again
		cmd.SetIn(io.MultiReader(bytes.NewReader(start.Bytes()), cmd.InOrStdin()))
	} else if info, err := os.Stat(args[0]); err != nil || !info.Mode().IsRegular() {
		return err == nil && info.IsDir() // a pipe can be read only once, and is taken for a scenario
	} else if file, err := os.Open(args[0]); err == nil {
		defer file.Close()
		_, _ = io.CopyN(&start, file, head) // likewise
	}
	text := bytes.ReplaceAll(start.Bytes(), []byte{0}, nil) // as UTF-16 has between letters
	text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
	return len(bytes.TrimSpace(text)) > 0 && (fabric.IsSnapshot(text) || !scenarioStart.Match(text))
}

// loadFabric is load for the twin, to which a design alone is enough.
func (f *evidenceFlags) loadFabric(cmd *cobra.Command, args []string) (*baseline.Baseline, error) {
	if len(args) > 0 || f.live.asked() {
		return f.load(cmd, args)
	}
	d, err := f.design.require()
	if err != nil {
		return nil, err
	}
	return baseline.New(fabric.Resolve(new(fabric.Evidence)), d), nil
}

// runWhatIf is `sim` on the user's own fabric.
func (f *simFlags) runWhatIf(cmd *cobra.Command, args []string) error {
	asked, err := f.whatIf.workload.workload(cmd)
	if err != nil {
		return err
	}
	variants, subject, err := f.whatIf.variants(cmd, args)
	if err != nil {
		return err
	}
	var faults []report.InjectedFault
	if len(f.sets)+len(f.whatIf.faults) > 0 {
		changed := whatif.Variant{Name: "changed", Model: variants[subject].Model.Clone()}
		if faults, err = changeModel(changed.Model, f.whatIf.faults, f.sets); err != nil {
			return err
		}
		variants, subject = append(variants, changed), len(variants)
	}
	seeds := whatif.DefaultSeeds
	if cmd.Flags().Changed("seeds") {
		seeds = f.seeds
	}
	w, experiments, err := whatif.Plan(variants, asked, f.whatIf.seed, seeds)
	if err != nil {
		return err
	}
	if err := f.whatIf.record(cmd, variants[subject].Model, experiments[subject*seeds], w); err != nil {
		return err
	}
	results, err := f.simulate(cmd, experiments)
	if err != nil {
		return err
	}
	if err := f.output.report(cmd, report.NewWhatIf(variants[0].Model, w, faults, results)); err != nil {
		return err
	}
	if slices.ContainsFunc(results, func(r *twin.Result) bool { return !r.OK() }) {
		return exitFound
	}
	return nil
}

// variants builds the fabrics to compare, and says which of them --set, --fault and --snapshot are about.
func (f *whatIfFlags) variants(cmd *cobra.Command, args []string) (variants []whatif.Variant, subject int, err error) {
	base, err := f.evidence.loadFabric(cmd, args)
	if err != nil {
		return nil, 0, err
	}
	add := func(name string, build func(*baseline.Baseline) (*mirror.Model, error), from *baseline.Baseline) {
		model, buildErr := build(from)
		variants, err = append(variants, whatif.Variant{Name: name, Model: model}), errors.Join(err, buildErr)
	}
	if len(base.Snapshot.Devices) > 0 || base.Design == nil {
		add("as found", mirror.Build, base)
	}
	if base.Design != nil && err == nil {
		add("as designed", mirror.AsDesigned, base)
	}
	if err != nil || len(f.proposed) == 0 && f.proposedDesign.path == "" {
		return variants, 0, err
	}
	if len(f.proposed) > 0 && f.proposedDesign.path != "" {
		return nil, 0, errors.New("give --proposed or --proposed-design, not both")
	}
	if len(f.proposed) > 0 {
		settings, readErr := read.Paths(cmd.Context(), f.proposed, cmd.InOrStdin())
		if readErr != nil {
			return nil, 0, readErr
		}
		for _, d := range settings.Devices {
			if !variants[0].Model.Has(d.Name) {
				return nil, 0, fmt.Errorf("--proposed describes %q, which is not in the twin; put the file in a folder named after its device", d.Name)
			}
		}
		add("proposed", mirror.Build, baseline.New(mirror.Overlay(base.Snapshot, settings), base.Design))
		return variants, len(variants) - 1, err
	}
	next, err := f.proposedDesign.load()
	if err != nil {
		return nil, 0, err
	}
	add("proposed", mirror.AsDesigned, baseline.New(base.Snapshot, next))
	return variants, len(variants) - 1, err
}

// changeModel injects the faults and then makes the changes, so that a change can try a cure.
func changeModel(m *mirror.Model, faults, sets []string) (injected []report.InjectedFault, err error) {
	for _, text := range faults {
		where, err := m.Inject(text)
		if err != nil {
			return nil, fmt.Errorf("--fault %s: %w", text, err)
		}
		name, _, _ := strings.Cut(text, "@")
		injected = append(injected, report.InjectedFault{Fault: name, Where: where})
	}
	for _, text := range sets {
		changes, err := m.ParseChanges(text)
		for i := 0; err == nil && i < len(changes); i++ {
			err = m.Apply(changes[i])
		}
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", text, err)
		}
	}
	return injected, nil
}

// record runs one experiment for its snapshot and its capture, if either was asked for.
func (f *whatIfFlags) record(cmd *cobra.Command, m *mirror.Model, e twin.Experiment, w mirror.Workload) error {
	var result *twin.Result
	var err error
	switch {
	case f.snapshot.path == "-" || f.capture.path == "-":
		return errors.New("--snapshot and --pcap need a file: standard output has the report")
	case f.capture.path != "":
		link := f.link
		if link == "" {
			link = w.Hosts[0]
		}
		err = f.capture.write(cmd, func(out io.Writer) (err error) {
			result, err = m.Record(cmd.Context(), e, link, out)
			return err
		})
	case f.link != "":
		return errors.New("--link names the link for --pcap FILE")
	case f.snapshot.path != "":
		result, err = twin.Run(cmd.Context(), e)
	}
	if err != nil || f.snapshot.path == "" {
		return err
	}
	return f.snapshot.write(cmd, m.Snapshot(result.Report).Write)
}

// refuseFlags returns an error if the command was given any of the flags that add defines.
func refuseFlags(cmd *cobra.Command, add func(*cobra.Command), why string) (err error) {
	own := new(cobra.Command)
	add(own)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if own.Flags().Lookup(flag.Name) != nil {
			err = fmt.Errorf("--%s %s", flag.Name, why)
		}
	})
	return err
}
