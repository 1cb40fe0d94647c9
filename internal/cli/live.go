package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"rocectl/internal/design"
	"rocectl/internal/fabric"
)

// liveFlags choose the running devices to read.
type liveFlags struct{}

func (f *liveFlags) add(*cobra.Command) {}

// asked reports whether a flag names live devices.
func (f *liveFlags) asked() bool { return false }

// gather reads the devices asked for, or this host. With an interval it samples their counters twice.
func (f *liveFlags) gather(*cobra.Command, *design.Design, time.Duration) (*fabric.Evidence, error) {
	return nil, errors.New("name the evidence to read: a file, a folder or -")
}
