package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"rocectl/internal/intent/design"
	"rocectl/internal/judge/rules"
)

// designFlag is -d.
type designFlag struct {
	cmd  *cobra.Command
	path string
}

func (f *designFlag) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVarP(&f.path, "design", "d", "", "the design `FILE`, which says what the cluster is meant to be")
}

// load returns the design, or nil if none was given.
func (f *designFlag) load() (*design.Design, error) {
	if f.path == "" {
		return nil, nil
	}
	if err := spareNamed(f.cmd, f.path); err != nil {
		return nil, err
	}
	d, err := design.Load(f.path, rules.IDs())
	if err != nil {
		return nil, err
	}
	return d, spareNamed(f.cmd, d.PlanPath())
}

// require is load for a command that cannot work without a design.
func (f *designFlag) require() (*design.Design, error) {
	if f.path == "" {
		return nil, errors.New("this needs a design file: give -d FILE (`rocectl init` writes one)")
	}
	return f.load()
}
