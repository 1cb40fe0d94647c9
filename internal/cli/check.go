package cli

import (
	"time"

	"github.com/spf13/cobra"

	"rocectl/internal/judge/rules"
	"rocectl/internal/report"
)

func init() { commands = append(commands, checkCommand) }

func checkCommand() *cobra.Command {
	var (
		evidence evidenceFlags
		verdict  verdictFlags
		output   outputFlags
	)
	cmd := &cobra.Command{
		Use: "check [EVIDENCE...]", GroupID: groupFind, Short: "Say whether every setting is right",
		Long: "Hold hosts, switches and jobs to the design or, without one, to what most of their peers do.\n" +
			"Evidence is files, folders, archives or - for a pipe. With none, and no -w or --job, this host is read.",
		Example: "  rocectl check evidence/\n  rocectl check -d fabric.yaml -w 'su3-n[01-32]'",
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := evidence.load(cmd, args)
			if err != nil {
				return output.refusal(cmd, err)
			}
			result := rules.Run(b, time.Now())
			noteProblems(cmd, b.Snapshot.Problems, verdict.verbose)
			if err := output.report(cmd, report.NewCheck(result, verdict.verbose)); err != nil {
				return err
			}
			return verdict.conclude(result)
		},
	}
	evidence.add(cmd)
	evidence.addSampling(cmd)
	verdict.add(cmd)
	output.add(cmd, report.HTML)
	return cmd
}
