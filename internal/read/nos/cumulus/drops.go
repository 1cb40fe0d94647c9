package cumulus

import (
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos/wjh"
)

// readDrops reads the events of What Just Happened, unless their ports are another system's.
func readDrops(b *block.Block) bool {
	events, found := wjh.Events(b)
	if !found || slices.ContainsFunc(events, func(d fabric.Drop) bool { return strings.HasPrefix(d.Port, "Eth") }) {
		return false
	}
	b.Device.Drops = append(b.Device.Drops, events...)
	return true
}
