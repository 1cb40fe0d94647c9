package kernelfs

import (
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// debugNames gives the OFED name of each file in the inbox driver's cc_params.
var debugNames = map[string]string{
	"np_cnp_dscp":                   "cnp_dscp",
	"np_cnp_prio":                   "cnp_802p_prio",
	"np_cnp_prio_mode":              "cnp_prio_mode",
	"np_min_time_between_cnps":      "min_time_between_cnps",
	"rp_ai_rate":                    "rpg_ai_rate",
	"rp_byte_reset":                 "rpg_byte_reset",
	"rp_clamp_tgt_rate":             "clamp_tgt_rate",
	"rp_clamp_tgt_rate_ati":         "clamp_tgt_rate_after_time_inc",
	"rp_dce_tcp_g":                  "dce_tcp_g",
	"rp_dce_tcp_rtt":                "dce_tcp_rtt",
	"rp_gd":                         "rpg_gd",
	"rp_hai_rate":                   "rpg_hai_rate",
	"rp_initial_alpha_value":        "initial_alpha_value",
	"rp_max_rate":                   "rpg_max_rate",
	"rp_min_dec_fac":                "rpg_min_dec_fac",
	"rp_min_rate":                   "rpg_min_rate",
	"rp_rate_reduce_monitor_period": "rate_reduce_monitor_period",
	"rp_rate_to_set_on_first_cnp":   "rate_to_set_on_first_cnp",
	"rp_threshold":                  "rpg_threshold",
	"rp_time_reset":                 "rpg_time_reset",
}

// ecnFile reads a file below OFED's ecn folder.
func (r *Reader) ecnFile(netdev, rest, value string, at *fabric.Origin) bool {
	point, name, _ := strings.Cut(rest, "/")
	if point != "roce_np" && point != "roce_rp" || name == "" {
		return false
	}
	digit, isSwitch := strings.CutPrefix(name, "enable/")
	if !isSwitch {
		return !strings.Contains(name, "/") && CongestionParam(&r.netdev(netdev).Congestion, name, value, at)
	}
	priority, err := roce.ParsePriority(digit)
	if err != nil || value != "0" && value != "1" {
		return false
	}
	if c := &r.netdev(netdev).Congestion; point == "roce_np" {
		c.Notify.Set(priority, value == "1", at)
	} else {
		c.React.Set(priority, value == "1", at)
	}
	return true
}

// debugFile files its facts under the PCI address, which fabric.Resolve joins to the netdev.
func (r *Reader) debugFile(f file, value string, at *fabric.Origin) bool {
	name, inFolder := strings.CutPrefix(f.rest, "cc_params/")
	if name = debugNames[name]; !inFolder || name == "" {
		return false
	}
	c := &r.netdev(f.name).Congestion
	if name != "cnp_prio_mode" {
		return CongestionParam(c, name, value, at)
	}
	if value == "1" { // a CNP takes the priority of the packet that it answers
		r.late = append(r.late, func() { c.CNPPriority.Mark(fabric.Unset, at) })
	}
	return value == "0" || value == "1"
}

// CongestionParam stores a CNP marking or DCQCN parameter, given by its OFED name.
func CongestionParam(c *fabric.Congestion, name, value string, at *fabric.Origin) bool {
	n, err := strconv.ParseInt(value, 10, 64)
	switch {
	case err != nil || n < 0:
		return false
	case name == "cnp_dscp" && n < roce.DSCPs:
		c.CNPDSCP.Set(roce.DSCP(n), at)
	case name == "cnp_802p_prio" && n < roce.Priorities:
		c.CNPPriority.Set(roce.Priority(n), at)
	case strings.HasPrefix(name, "cnp_"):
		return false
	default:
		c.Params.Set(strings.Clone(name), n, at)
	}
	return true
}
