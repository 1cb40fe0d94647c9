package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/judge/diff"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report"
)

func init() { commands = append(commands, diffCommand) }

func diffCommand() *cobra.Command {
	var (
		evidence evidenceFlags
		output   outputFlags
		hosts    string
		verbose  bool
	)
	cmd := &cobra.Command{
		Use: "diff A B", GroupID: groupFind, Short: "List the settings that differ between two snapshots, or two hosts",
		Long: "Compare two pieces of evidence device by device. If each holds one host, the two hosts are compared.\n" +
			"With --between, the arguments, -w or --job are the evidence in which to find both.\n" +
			"A setting that only one side knows is no change. Differences do not change the exit code.",
		Example: "  rocectl diff monday.jsonl friday.jsonl\n  rocectl diff --between 'su3-n[16-17]' evidence/",
		RunE: func(cmd *cobra.Command, args []string) error {
			var d *report.Diff
			var err error
			if hosts != "" {
				d, err = diffHosts(cmd, &evidence, args, hosts)
			} else {
				d, err = diffSnapshots(cmd, &evidence, args)
			}
			if err != nil {
				return err
			}
			problems := slices.Concat(d.Snapshots[0].Problems, d.Snapshots[1].Problems)
			if d.Snapshots[0] == d.Snapshots[1] {
				problems = d.Snapshots[0].Problems
			}
			noteProblems(cmd, problems, verbose)
			if err := output.report(cmd, d); err != nil {
				return err
			}
			return incomplete(problems)
		},
	}
	cmd.Flags().StringVar(&hosts, "between", "", "compare the two hosts of this `HOSTLIST`")
	evidence.add(cmd)
	addVerbose(cmd, &verbose)
	output.add(cmd)
	return cmd
}

func diffSnapshots(cmd *cobra.Command, evidence *evidenceFlags, args []string) (*report.Diff, error) {
	if len(args) != 2 || evidence.live.asked() {
		return nil, errors.New("give two snapshots or other evidence, A and B; or --between with the evidence, -w or --job")
	}
	d := &report.Diff{Sides: [2]string(args)}
	for i := range args {
		b, err := evidence.load(cmd, args[i:i+1])
		if err != nil {
			return nil, err
		}
		d.Snapshots[i] = b.Snapshot
	}
	d.Diff = diff.Snapshots(d.Snapshots[0], d.Snapshots[1])
	return d, nil
}

func diffHosts(cmd *cobra.Command, evidence *evidenceFlags, args []string, list string) (*report.Diff, error) {
	names, err := hostlist.Expand(list)
	if err != nil || len(names) != 2 {
		return nil, errors.Join(errors.New("--between must name two hosts"), err)
	}
	b, err := evidence.load(cmd, args)
	if err != nil {
		return nil, err
	}
	var pair [2]*fabric.Device
	for i, name := range names {
		if pair[i], err = findDevice(b.Snapshot, name); err != nil {
			return nil, err
		}
	}
	return &report.Diff{Diff: diff.Hosts(pair[0], pair[1]), Sides: [2]string(names), Snapshots: [2]*fabric.Snapshot{b.Snapshot, b.Snapshot}}, nil
}
