package mirror

import (
	"rocectl/internal/fabric"
)

// Overlay returns the snapshot as it would be with proposed settings: any evidence, such as a switch's new config.
// Whatever they state replaces what was found, whenever either was read.
func Overlay(found *fabric.Snapshot, proposed *fabric.Evidence) *fabric.Snapshot {
	all := &fabric.Evidence{Records: found.Records}
	if len(proposed.Plan) > 0 {
		all.Plan = proposed.Plan
	}
	for _, d := range found.Devices {
		earlier := *d
		earlier.At = fabric.Moment{Earlier: true}
		all.Devices = append(all.Devices, &earlier)
	}
	all.Devices = append(all.Devices, proposed.Devices...)
	return fabric.Resolve(all)
}
