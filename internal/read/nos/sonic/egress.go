package sonic

import (
	"cmp"
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
)

var (
	queueFields     = []string{"scheduler", "wred_profile"}
	schedulerFields = []string{"type", "weight", "priority", "meter_type", "cir", "cbs", "pir", "pbs"}
	wredFields      = []string{
		"ecn", "wred_green_enable", "green_min_threshold", "green_max_threshold", "green_drop_probability",
		"wred_yellow_enable", "yellow_min_threshold", "yellow_max_threshold", "yellow_drop_probability",
		"wred_red_enable", "red_min_threshold", "red_max_threshold", "red_drop_probability",
	}
	// Packets are green unless a policer colours them.
	marksGreen  = []string{"ecn_all", "ecn_green", "ecn_green_yellow", "ecn_green_red"}
	sparesGreen = []string{"", "ecn_none", "ecn_yellow", "ecn_red", "ecn_yellow_red"}
)

func (c *config) egress(q *fabric.QoS, queues *indexed) {
	for i, e := range queues.at {
		queue, bad := roce.Queue(i), queues.bad
		if f := e.stranger(queueFields); f != nil {
			bad = c.doubt(e, f, notUnderstood)
		}
		switch {
		case bad != nil:
			q.ECN.Mark(queue, fabric.Unsettled, bad)
			q.Schedule.Mark(queue, fabric.Unsettled, bad)
		case e != nil:
			c.marking(q, queue, e)
			c.schedule(q, queue, e)
		case c.byDefault != nil:
			q.ECN.Mark(queue, fabric.Unset, c.byDefault)
			q.Schedule.Set(queue, fabric.Schedule{}, c.byDefault)
		}
	}
}

func (c *config) marking(q *fabric.QoS, queue roce.Queue, e *entry) {
	profile, bad := c.follow(e, "wred_profile", "WRED_PROFILE")
	mode := profile.field("ecn")
	if f := profile.stranger(wredFields); f != nil {
		bad = c.doubt(profile, f, notUnderstood)
	}
	switch {
	case bad != nil:
		q.ECN.Mark(queue, fabric.Unsettled, bad)
	case profile == nil:
		q.ECN.Mark(queue, fabric.Unset, c.origin(e, nil))
	case slices.Contains(sparesGreen, mode.Text()):
		q.ECN.Mark(queue, fabric.Unset, c.origin(profile, mode))
	default:
		if curve, bad := c.curve(profile); bad != nil {
			q.ECN.Mark(queue, fabric.Unsettled, bad)
		} else {
			q.ECN.Set(queue, curve, c.origin(profile, profile.field("green_min_threshold")))
		}
	}
}

// curve returns the green curve of a profile that asks for marks, or the origin of a doubt.
func (c *config) curve(profile *entry) (curve fabric.ECN, bad *fabric.Origin) {
	if mode := profile.field("ecn"); !slices.Contains(marksGreen, mode.Value) {
		return curve, c.doubt(profile, mode, notUnderstood)
	}
	if on := profile.field("wred_green_enable"); on != nil && on.Value != "true" {
		return curve, c.doubt(profile, on, "turns off the curve by which ecn marks")
	}
	read := func(field string, high int) int {
		n, ok := nos.Int(profile.field(field).Text(), 0, high)
		if !ok {
			bad = cmp.Or(bad, c.doubt(profile, profile.field(field), "gives no valid "+field))
		}
		return n
	}
	curve.Min.Amount, curve.Max.Amount = int64(read("green_min_threshold", maxBytes)), int64(read("green_max_threshold", maxBytes))
	curve.Probability = 100
	if profile.field("green_drop_probability") != nil {
		curve.Probability = read("green_drop_probability", 100)
	}
	return curve, bad
}

func (c *config) schedule(q *fabric.QoS, queue roce.Queue, e *entry) {
	scheduler, bad := c.follow(e, "scheduler", "SCHEDULER")
	if f := scheduler.stranger(schedulerFields); f != nil {
		bad = c.doubt(scheduler, f, notUnderstood)
	}
	kind, share := scheduler.field("type"), scheduler.field("weight")
	weight, ok := nos.Int(cmp.Or(share.Text(), "0"), 0, 1<<16)
	switch {
	case bad != nil:
		q.Schedule.Mark(queue, fabric.Unsettled, bad)
	case scheduler == nil:
		q.Schedule.Set(queue, fabric.Schedule{}, c.origin(e, nil))
	case kind.Text() == "STRICT":
		q.Schedule.Set(queue, fabric.Schedule{Strict: true}, c.origin(scheduler, kind))
	case !slices.Contains([]string{"", "DWRR", "WRR"}, kind.Text()):
		q.Schedule.Mark(queue, fabric.Unsettled, c.doubt(scheduler, kind, notUnderstood))
	case !ok:
		q.Schedule.Mark(queue, fabric.Unsettled, c.doubt(scheduler, share, notUnderstood))
	default:
		q.Schedule.Set(queue, fabric.Schedule{Weight: weight}, c.origin(scheduler, share))
	}
}
