package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/report"
)

func init() { commands = append(commands, showCommand) }

// dscpFlag is --dscp.
type dscpFlag struct{ value *roce.DSCP }

func (f *dscpFlag) add(cmd *cobra.Command, otherwise string) {
	cmd.Flags().Func("dscp", "follow packets with this code point `N` (default: "+otherwise+")", func(word string) error {
		dscp, err := roce.ParseDSCP(word)
		f.value = &dscp
		return err
	})
}

// at returns the code point to follow at a port: the flag's, else the design's, else what the hosts send, else the customary one.
func (f *dscpFlag) at(b *baseline.Baseline, p *fabric.Port) roce.DSCP {
	usual := cmp.Or(b.DSCP(p).Value, design.DefaultDSCP)
	return *cmp.Or(f.value, b.Expect(p.Device).RoCE.DSCP, b.Design.Cluster().RoCE.DSCP, &usual)
}

func showCommand() *cobra.Command {
	var (
		evidence evidenceFlags
		output   outputFlags
		dscp     dscpFlag
		verbose  bool
	)
	cmd := &cobra.Command{
		Use: "show [EVIDENCE...]", GroupID: groupFind, Short: "Show what each port does with RoCE traffic",
		Example: "  rocectl show leaf01.cfg --dscp 24",
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := evidence.load(cmd, args)
			if err != nil {
				return err
			}
			noteProblems(cmd, b.Snapshot.Problems, verbose)
			if err := output.report(cmd, report.NewShow(b, func(p *fabric.Port) roce.DSCP { return dscp.at(b, p) })); err != nil {
				return err
			}
			return incomplete(b.Snapshot.Problems)
		},
	}
	evidence.add(cmd)
	dscp.add(cmd, "the design's, else what the hosts send, else 26")
	addVerbose(cmd, &verbose)
	output.add(cmd)
	return cmd
}
