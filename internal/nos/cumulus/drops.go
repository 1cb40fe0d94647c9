package cumulus

import (
	"slices"
	"strings"

	"rocectl/internal/fabric"
	"rocectl/internal/nos/wjh"
	"rocectl/internal/source"
)

// readDrops reads the events of What Just Happened, unless their ports are another system's.
func readDrops(b *source.Block) bool {
	events, found := wjh.Events(b)
	if !found || slices.ContainsFunc(events, func(d fabric.Drop) bool { return strings.HasPrefix(d.Port, "Eth") }) {
		return false
	}
	b.Device.Drops = append(b.Device.Drops, events...)
	return true
}
