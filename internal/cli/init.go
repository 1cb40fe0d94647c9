package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rocectl/internal/base/phrase"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	var (
		evidence               evidenceFlags
		output                 outputFlags
		profile                choice[design.Profile]
		schema, force, verbose bool
	)
	cmd := &cobra.Command{
		Use: "init [EVIDENCE...]", GroupID: groupFix, Short: "Write a design file from a healthy fleet, or from a profile",
		Long: "Write the design that most of a fleet follows, and list the outliers: what check would find against it.\n" +
			"With --profile and no evidence, -w or --job, nothing is read and the profile's defaults are written.",
		Example: "  rocectl init -w 'su3-n[01-32]' -o fabric.yaml\n  rocectl init --profile lossless",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !force && holdsWork(output.path, schema) {
				return fmt.Errorf("%s exists, and may have been edited; name another file, or replace it with --force", output.path)
			}
			if schema {
				return output.write(cmd, func(w io.Writer) error {
					encoder := json.NewEncoder(w)
					encoder.SetIndent("", "  ")
					return encoder.Encode(design.Schema())
				})
			}
			b := baseline.New(fabric.Resolve(new(fabric.Evidence)), nil)
			if profile.value == "" || len(args) > 0 || evidence.live.asked() {
				var err error
				if b, err = evidence.load(cmd, args); err != nil {
					return err
				}
			}
			noteProblems(cmd, b.Snapshot.Problems, verbose)
			text := b.Draft(profile.value)
			outliers, err := outliersOf(b.Snapshot, text)
			if err != nil {
				return err
			}
			if len(outliers) > 0 {
				text += "\n# Outliers, which check reports against this design:\n#   " + strings.Join(outliers, "\n#   ") + "\n"
				notef(cmd, "outliers:\n%s", strings.Join(outliers, "\n"))
			}
			if err := output.text(cmd, text); err != nil {
				return err
			}
			return incomplete(b.Snapshot.Problems)
		},
	}
	profile.add(cmd, "profile", "the kind of fabric, if not the one that the fleet shows", design.Profiles...)
	profile.value, cmd.Flags().Lookup("profile").DefValue = "", ""
	cmd.Flags().BoolVar(&schema, "schema", false, "write the design file's JSON Schema, for an editor")
	cmd.Flags().BoolVar(&force, "force", false, "let -o replace a file that exists")
	evidence.add(cmd)
	addVerbose(cmd, &verbose)
	output.addPath(cmd)
	return cmd
}

// holdsWork reports whether writing to path would lose something. An older schema is no loss to one who writes the schema.
func holdsWork(path string, schema bool) bool {
	old := replacedBy(path)
	if old == nil || old.Size() == 0 {
		return false
	}
	if !schema {
		return true
	}
	var document struct {
		Dialect string `json:"$schema"`
	}
	text, err := os.ReadFile(path)
	return err != nil || json.Unmarshal(text, &document) != nil || document.Dialect == ""
}

// outliersOf lists, a line each, the settings of a snapshot that depart from a drafted design.
func outliersOf(s *fabric.Snapshot, draft string) ([]string, error) {
	d, err := design.Parse("the drafted design", strings.NewReader(draft), rules.IDs())
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, f := range rules.Run(baseline.New(s, d), time.Now()).Findings {
		if f.Hits[0].Symptom == "" {
			where := phrase.Brief(rules.FoldPlaces(s, f.Where), 200)
			lines = append(lines, report.Printable(fmt.Sprintf("%s: %s (%s)", where, f.Hits[0].Message, f.Rule)))
		}
	}
	return lines, nil
}
