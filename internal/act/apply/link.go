package apply

import (
	"errors"
	"fmt"
	"slices"

	"rocectl/internal/collect/dcb"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// firmwareMode words DCBX that the host does not run, with the flags to restore.
const firmwareMode = "firmware (%#02x)"

// getLink reads a setting that only netlink or ethtool has.
func getLink(c fabric.Change) (string, error) {
	if c.Setting == fabric.SettingGlobalPause {
		return getPause(c.Netdev)
	}
	conn, err := dcb.Dial()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if c.Setting == fabric.SettingDCBX {
		mode, err := conn.Mode(c.Netdev)
		if mode&dcb.Host != 0 {
			return fabric.DCBXHost, err
		}
		return fmt.Sprintf(firmwareMode, uint8(mode)), err
	}
	now, err := conn.Settings(c.Netdev)
	if err != nil {
		return "", err
	}
	table, trusted := now.Apps.DSCP()
	switch {
	case c.Setting == fabric.SettingPFC && now.PFC != nil:
		return now.PFC.Enabled.String(), nil
	case c.Setting == fabric.SettingTrust && trusted:
		return string(fabric.TrustDSCP), nil
	case c.Setting == fabric.SettingTrust:
		return string(fabric.TrustPCP), nil
	case c.Setting == fabric.SettingDSCPMap:
		dscp, err := roce.ParseDSCP(c.Key)
		if err != nil {
			return "", err
		}
		return table.To[dscp].String(), nil
	}
	return "", errors.ErrUnsupported
}

func setLink(c fabric.Change) error {
	if c.Setting == fabric.SettingGlobalPause {
		return setPause(c.Netdev, c.Value)
	}
	conn, err := dcb.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	switch c.Setting {
	case fabric.SettingDCBX:
		return setMode(conn, c)
	case fabric.SettingPFC:
		return setPFC(conn, c)
	case fabric.SettingDSCPMap:
		return setMap(conn, c)
	case fabric.SettingTrust: // any DSCP entry selects dscp, and none pcp
		if c.Value == string(fabric.TrustDSCP) {
			return conn.AddApps(c.Netdev, dcb.DSCPApp(0, 0))
		}
		return deleteApps(conn, c.Netdev, func(dcb.App) bool { return true })
	}
	return errors.ErrUnsupported
}

func setMode(conn *dcb.Conn, c fabric.Change) error {
	if c.Value == fabric.DCBXHost {
		return conn.SetMode(c.Netdev, dcb.Host|dcb.IEEE)
	}
	var mode dcb.Mode
	if _, err := fmt.Sscanf(c.Value, "firmware (%v)", &mode); err != nil {
		return err
	}
	if conn.SetMode(c.Netdev, mode) == nil {
		return nil
	}
	return conn.SetMode(c.Netdev, 0) // the only way to hand mlx5's DCBX back
}

func setPFC(conn *dcb.Conn, c fabric.Change) error {
	now, err := conn.Settings(c.Netdev)
	if err != nil {
		return err
	}
	if now.PFC == nil {
		return errors.ErrUnsupported
	}
	if now.PFC.Enabled, err = roce.ParsePrioritySet(c.Value); err != nil {
		return err
	}
	return conn.SetPFC(c.Netdev, *now.PFC)
}

// setMap adds a code point's new entries before it deletes the old, so that the table is never empty in between.
func setMap(conn *dcb.Conn, c fabric.Change) error {
	dscp, errKey := roce.ParseDSCP(c.Key)
	wanted, errValue := roce.ParsePrioritySet(c.Value)
	now, err := conn.Settings(c.Netdev)
	if err := errors.Join(errKey, errValue, err); err != nil {
		return err
	}
	for priority := range wanted.All() {
		if app := dcb.DSCPApp(dscp, priority); !slices.Contains(now.Apps, app) {
			if err := conn.AddApps(c.Netdev, app); err != nil {
				return err
			}
		}
	}
	return deleteApps(conn, c.Netdev, func(app dcb.App) bool { return app.Protocol == uint16(dscp) && !wanted.Has(app.Priority) })
}

// deleteApps removes some DSCP entries. It reads the table afresh, as mlx5 drops an entry that another replaces.
func deleteApps(conn *dcb.Conn, netdev string, unwanted func(dcb.App) bool) error {
	now, err := conn.Settings(netdev)
	apps := slices.DeleteFunc(now.Apps, func(app dcb.App) bool { return app.Selector != dcb.SelectDSCP || !unwanted(app) })
	if err != nil || len(apps) == 0 {
		return err
	}
	return conn.DeleteApps(netdev, apps...)
}
