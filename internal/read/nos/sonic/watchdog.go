package sonic

import (
	"cmp"
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos"
)

var (
	watchdogFields  = []string{"action", "detection_time", "restoration_time", "pfc_stat_history"}
	watchdogActions = []string{"drop", "forward", "alert"}
)

// watchdog needs both an entry in PFC_WD and, since database version 3_0_5, priorities in pfcwd_sw_enable.
func (c *config) watchdog(q *fabric.QoS, binding, e *entry) {
	mask, action := binding.field("pfcwd_sw_enable"), e.field("action")
	watched, understood := priorities(mask)
	if e == nil {
		if mask != nil && understood && watched == 0 {
			q.Watchdog.Set(false, c.origin(binding, mask))
		} else if c.byDefault != nil {
			q.Watchdog.Set(false, c.byDefault)
		}
		return
	}
	enabled, _ := priorities(binding.field("pfc_enable"))
	millis, timed := nos.Int(e.field("detection_time").Text(), 0, 1<<31)
	switch strange := e.stranger(watchdogFields); {
	case strange != nil:
		q.Watchdog.Mark(fabric.Unsettled, c.doubt(e, strange, notUnderstood))
	case !timed:
		q.Watchdog.Mark(fabric.Unsettled, c.doubt(e, e.field("detection_time"), "gives no detection time"))
	case action != nil && !slices.Contains(watchdogActions, action.Value):
		q.Watchdog.Mark(fabric.Unsettled, c.doubt(e, action, notUnderstood))
	case !understood:
		q.Watchdog.Mark(fabric.Unsettled, c.doubt(binding, mask, notUnderstood))
	case mask == nil && c.damaged:
	case mask == nil && c.masksWatchdog && c.byDefault != nil:
		q.Watchdog.Set(false, c.origin(cmp.Or(binding, e), nil))
	case mask != nil && (watched == 0 || enabled != 0 && watched&enabled == 0):
		q.Watchdog.Set(false, c.origin(binding, mask))
	case mask != nil && enabled&^watched != 0:
		q.Watchdog.Mark(fabric.Unsettled, c.doubt(binding, mask, "covers only some of the lossless priorities"))
	default:
		q.Watchdog.Set(true, c.origin(e, nil))
		q.WatchdogMillis.Set(millis, c.origin(e, e.field("detection_time")))
		q.WatchdogAction.Set(cmp.Or(action.Text(), "drop"), c.origin(e, action))
	}
}
