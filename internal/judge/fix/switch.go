package fix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/base/shell"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// maxPortMTU is the most that render takes. A loopback has more.
const maxPortMTU roce.MTU = 9216

// switchStep points to the rendered config, and names the keys without which that would not make the changes.
func switchStep(d *fabric.Device, changes []fabric.Change) Step {
	var keys []string
	changes, mtu := slices.Clone(changes), commonMTU(d, changes)
	for i, c := range changes {
		switch {
		case c.Setting == fabric.SettingMTU:
			changes[i].Value = fmt.Sprint(mtu)
			keys = append(keys, fmt.Sprintf("`mtu: %d` or more", mtu))
		case c.Setting == fabric.SettingAdaptive && d.OS.Value != "junos": // which sets it for the whole switch
			keys = append(keys, "the ports in `adaptive_ports`")
		}
	}
	text := fmt.Sprintf("set %s for %s with the staged config that this prints", describe(changes), portsOf(changes))
	slices.Sort(keys)
	if len(keys) > 0 {
		text += ", once the switch's group in the design has " + strings.Join(slices.Compact(keys), " and ")
	}
	return Step{text + " (rocectl init writes a design file)", "rocectl render switch " + shell.Quote(d.Name) + " -d fabric.yaml", disruption(changes)}
}

// commonMTU returns an MTU that makes the changes and lowers no other port, as render gives every port the same.
func commonMTU(d *fabric.Device, changes []fabric.Change) (mtu roce.MTU) {
	for _, c := range changes {
		if n, err := strconv.Atoi(c.Value); err == nil && c.Setting == fabric.SettingMTU {
			mtu = max(mtu, roce.MTU(n))
		}
	}
	for _, port := range d.Ports() {
		if has := port.MTU().Value; has <= maxPortMTU {
			mtu = max(mtu, has)
		}
	}
	return mtu
}
