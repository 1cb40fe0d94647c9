package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"rocectl/internal/base/phrase"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/intake"
	"rocectl/internal/report"
)

func init() { commands = append(commands, pcapCommand) }

func pcapCommand() *cobra.Command {
	var (
		file    designFlag
		verdict verdictFlags
		output  outputFlags
		speed   roce.Speed
		flows   int
	)
	cmd := &cobra.Command{
		Use: "pcap FILE", GroupID: groupMeasure, Short: "Say what a packet capture shows",
		Long: "Count the DSCP, ECN marks, CNPs, loss and pauses in a pcap or pcapng file, and judge them.\n" +
			"FILE may be - for a pipe. To turn addresses into names, give it to diagnose with the hosts' evidence.",
		Example: "  rocectl pcap roce.pcap -d fabric.yaml\n  tcpdump -i mlx5_0 -s 128 -c 100000 -w - | rocectl pcap -",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flows < 1 {
				return errors.New("--flows must be 1 or more")
			}
			d, err := file.load()
			if err != nil {
				return err
			}
			if err := spareNamed(cmd, args[0]); err != nil {
				return err
			}
			e, err := intake.Capture(cmd.Context(), args[0], cmd.InOrStdin())
			if err != nil {
				return err
			}
			noteProblems(cmd, e.Problems, verdict.verbose)
			c := e.Captures[0]
			if c.Speed = speed; c.RoCE+c.PFCFrames+c.GlobalPauses == 0 {
				return fmt.Errorf("%s: no RoCE or pause frame among its %s.\nRDMA bypasses the netdev: capture on the RDMA device (tcpdump -i mlx5_0) or a mirror port",
					args[0], phrase.Count(int(c.Packets), "frame"))
			}
			result := rules.Run(baseline.New(fabric.Resolve(e), d), time.Now())
			if err := output.report(cmd, report.NewCapture(c, report.NewCheck(result, verdict.verbose), flows)); err != nil {
				return err
			}
			return verdict.exit(result)
		},
	}
	file.add(cmd)
	verdict.add(cmd)
	output.add(cmd)
	cmd.Flags().Var(quantity[roce.Speed]{&speed, roce.ParseSpeed}, "speed", "the link's `SPEED`, such as 400G, for pause times")
	cmd.Flags().IntVar(&flows, "flows", 20, "list at most `N` flows and pause senders in the text")
	return cmd
}
