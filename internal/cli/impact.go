package cli

import (
	"github.com/spf13/cobra"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/twin/impact"
	"rocectl/internal/twin/mirror"
)

// impactFlags are --impact and the workload that it prices causes on.
type impactFlags struct {
	asked    bool
	workload workloadFlags
}

func (f *impactFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.asked, "impact", false, "simulate what each cause costs, in the twin of this fabric")
	f.workload.add(cmd)
}

// price gives the causes their impact, if that was asked for, and returns what the twin assumed.
func (f *impactFlags) price(cmd *cobra.Command, d *diagnose.Diagnosis) ([]mirror.Assumption, error) {
	if !f.asked {
		return nil, refuseFlags(cmd, new(workloadFlags).add, "needs --impact")
	}
	w, err := f.workload.workload(cmd)
	if err != nil {
		return nil, err
	}
	bar := newProgress(cmd, "simulating")
	defer bar.end()
	return impact.Pricing{Workload: w, Progress: bar.set}.Price(cmd.Context(), d)
}
