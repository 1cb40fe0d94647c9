package mirror

import (
	"slices"

	"rocectl/internal/model/fabric"
)

// Overlay returns the snapshot as it would be with proposed settings: any evidence, such as a switch's new config.
// Whatever they state replaces what was found, whenever either was read.
func Overlay(found *fabric.Snapshot, proposed *fabric.Evidence) *fabric.Snapshot {
	all := &fabric.Evidence{Records: found.Records}
	if len(proposed.Plan) > 0 {
		all.Plan = proposed.Plan
	}
	// What a proposed config says of all ports must reach those that only the found evidence names.
	named := &fabric.Evidence{Devices: slices.Clone(proposed.Devices)}
	for _, d := range proposed.Devices {
		if own := found.Device(d.Name); own != nil && own.Kind == fabric.Switch {
			blank := &fabric.Device{Name: d.Name, Kind: own.Kind, At: d.At}
			for _, p := range own.Ports() {
				blank.Interfaces.At(p.Name)
			}
			named.Devices = append(named.Devices, blank)
		}
	}
	for _, d := range found.Devices {
		earlier := *d
		earlier.At = fabric.Moment{Earlier: true}
		all.Devices = append(all.Devices, &earlier)
	}
	all.Devices = append(all.Devices, fabric.Resolve(named).Devices...)
	return fabric.Resolve(all)
}
