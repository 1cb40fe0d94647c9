// Package nos defines what a switch operating system provides. Each system is a package below this one.
package nos

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// System is one switch operating system.
type System struct {
	Name string // as in the design file
	// Read reads a config or the output of a show command. It sets the device's Kind and OS if it
	// understands the block, and touches nothing if it does not. It is offered every block, so it declines quickly.
	Read block.Reader
	// Commands are the read-only commands that collect runs over SSH, config first.
	Commands []string
	// Render writes config for an intent, inside the system's own steps for staging and rollback.
	// It refuses, with the reason, what the system cannot express.
	Render func(Intent) (string, error)
	// ECN, if set, is the curve to render for a design that states none, in a unit that suits the system.
	ECN fabric.ECN
	// Comment begins a line of rendered config that the switch ignores.
	Comment string
	// Adapts reports whether a port's name shows that it can take adaptive routing, given that it is routed.
	// It is nil if the system does not set that port by port.
	Adapts func(port string) bool
}
