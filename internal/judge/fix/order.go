package fix

import (
	"cmp"
	"slices"

	"rocectl/internal/model/fabric"
)

// order is the order in which to make changes: take control from the firmware, prepare the lossless
// class, and only then send traffic into it.
var order = []fabric.Setting{
	fabric.SettingDCBX, fabric.SettingMTU, fabric.SettingGlobalPause, fabric.SettingPFC, fabric.SettingTrust, fabric.SettingDSCPMap,
	fabric.SettingNotify, fabric.SettingReact, fabric.SettingCNPDSCP, fabric.SettingCNPPriority, fabric.SettingCCParam,
	fabric.SettingTrafficClass, fabric.SettingCMVersion, fabric.SettingCMToS,
}

// CompareChanges sorts changes into a safe order.
func CompareChanges(a, b fabric.Change) int {
	return cmp.Or(
		slices.Index(order, a.Setting)-slices.Index(order, b.Setting), cmp.Compare(a.Setting, b.Setting),
		fabric.CompareNames(a.Key, b.Key), cmp.Compare(a.Value, b.Value), a.Place.Compare(b.Place), cmp.Compare(a.Netdev, b.Netdev),
	)
}
