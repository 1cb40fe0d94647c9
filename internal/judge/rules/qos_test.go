package rules_test

import (
	"rocectl/internal/model/fabric"
	. "rocectl/internal/model/fabric/fabrictest" //nolint:revive // the fixtures read as its small language
	"rocectl/internal/model/roce"
)

func factory(f *Fabric, at string) {
	qos := &f.Wire(at).QoS
	qos.Trust, qos.PFC, qos.GlobalPause, qos.FirmwareQoS = Is(fabric.TrustPCP), Is(roce.PrioritySet(0)), Is(true), Is(true)
	f.RDMA(at).TrafficClass, f.RDMA(at).CMToS = Unset[roce.ToS](), Is(roce.ToS(0))
}

func class(tos roce.ToS) func(*Fabric, string) {
	return func(f *Fabric, at string) { f.RDMA(at).TrafficClass = Is(tos) }
}

func everyNIC(f *Fabric, do func(*Fabric, string)) { f.NICs(func(at string) { do(f, at) }) }

func everyWire(f *Fabric, do func(*fabric.Interface)) {
	for _, d := range f.Devices {
		for _, i := range d.Interfaces {
			do(i)
		}
	}
}

const allNICs = "h[1-4]:mlx5_[0-1]"

var qosFixtures = []fixture{
	{"qos-trust", "a NIC", "error " + nic, "", func(f *Fabric) { factory(f, nic) }},
	{"qos-trust", "two hosts are both shown", "warning h[1-2]:mlx5_[0-1]", "", func(f *Fabric) { f.Keep("h1", "h2"); factory(f, nic); factory(f, "h2:mlx5_0") }},
	{"qos-trust", "a switch port", "error l0:swp1", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.Trust = Is(fabric.TrustPort) }},
	{"qos-trust", "both", "", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.Trust = Is(fabric.TrustBoth) }},
	{"qos-tos", "26 for 104", "error " + nic, "", func(f *Fabric) { class(26)(f, nic) }},
	{"qos-tos", "26 everywhere", "error " + allNICs, "", func(f *Fabric) { everyNIC(f, class(26)) }},
	{"qos-tos", "nobody marks", "warning " + allNICs, "", func(f *Fabric) { f.NICs(func(at string) { f.RDMA(at).TrafficClass = Unset[roce.ToS]() }) }},
	{"qos-tos", "104 beside 106", "", wholeDesign, func(f *Fabric) { class(104)(f, nic) }},
	{"qos-tos", "the job marks", "", "", func(f *Fabric) {
		f.RDMA(nic).TrafficClass = Unset[roce.ToS]()
		f.Rank("h2").Env.Set("NCCL_IB_TC", "106", At)
	}},
	{"qos-tos", "jobs mark, and none is seen", "", "profile: lossless\nqos: {marked_by: job}", func(f *Fabric) {
		f.NICs(func(at string) { f.RDMA(at).TrafficClass = Unset[roce.ToS]() })
		f.Hosts(func(h string) { f.Device(h).Processes = nil })
	}},
	{"qos-dscp-map", "a switch port", "error l0:swp1", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.DSCP.Value.Map(26, 1) }},
	{"qos-dscp-map", "switches alone", "warning s0:swp1", "", func(f *Fabric) { f.Keep("s0", "s1"); f.Wire("s0:swp1").QoS.DSCP.Value.Map(26, 1) }},
	{"qos-dscp-map", "another code point", "", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.DSCP.Value.Map(24, 1) }},
	{"qos-cm-tos", "zero", "warning " + nic, "", func(f *Fabric) { factory(f, nic) }},
	{"qos-cm-tos", "overridden by the class", "", "", func(f *Fabric) { f.RDMA(nic).CMToS.Value = 0 }},
	{"qos-cnp", "a NIC's DSCP", "error " + nic, "", func(f *Fabric) { f.Wire(nic).Congestion.CNPDSCP.Value = 26 }},
	{"qos-cnp", "in the data's queue", "error l0:swp1", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.DSCP.Value.Map(48, 3) }},
	{"qos-cnp", "strict queue 7", "", wholeDesign, func(f *Fabric) {
		f.Wire("l0:swp1").QoS.DSCP.Value.Map(48, 7)
		f.Wire("l0:swp1").QoS.Schedule.Set(7, fabric.Schedule{Strict: true}, At)
	}},
	{"qos-dcbx", "firmware", "warning " + nic, "", func(f *Fabric) { f.Wire(nic).QoS.FirmwareQoS = Is(true) }},
	{"qos-dcbx", "no QoS anywhere", "", "", func(f *Fabric) { everyNIC(f, factory) }},

	{"pfc-off", "a spine port", "error s1:swp2", "", func(f *Fabric) { f.Wire("s1:swp2").QoS.PFC.Value = 0 }},
	{"pfc-off", "the wrong priority", "error " + nic, "", func(f *Fabric) { f.Wire(nic).QoS.PFC.Value = roce.SetOf(4) }},
	{"pfc-off", "lossy by design", "", "profile: lossy", func(f *Fabric) { everyWire(f, func(i *fabric.Interface) { i.QoS.PFC.Value = 0 }) }},
	{"pfc-off", "back to back", "", "", func(f *Fabric) {
		f.Keep("h1", "h2")
		everyNIC(f, factory)
		f.Cable("h1:mlx5_0", "h2:mlx5_0")
		f.Cable("h1:mlx5_1", "h2:mlx5_1")
	}},
	{"pfc-mismatch", "switches have it and no host does", "error " + allNICs, "", func(f *Fabric) { f.NICs(func(at string) { f.Wire(at).QoS.PFC.Value = 0 }) }},
	{"pfc-mismatch", "by LLDP", "error l1:swp2", "", func(f *Fabric) {
		f.Keep("h1", "h2", "h3")
		f.Wire(nic).Neighbor = Is(fabric.Neighbor{System: "l1", Port: "swp2", PFC: new(roce.SetOf(4))})
	}},
	{"pfc-mismatch", "one more on the switch", "", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.PFC.Value = roce.SetOf(3, 4) }},
	{"pfc-extra", "one more", "warning " + nic, "", func(f *Fabric) { f.Wire(nic).QoS.PFC.Value = roce.SetOf(0, 3) }},
	{"pfc-extra", "global pause", "warning " + nic, "", func(f *Fabric) { f.Wire(nic).QoS.GlobalPause = Is(true) }},
	{"pfc-extra", "two everywhere", "", "", func(f *Fabric) { everyWire(f, func(i *fabric.Interface) { i.QoS.PFC.Value = roce.SetOf(3, 4) }) }},
	{"pfc-watchdog", "off", "warning l0:swp1", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.Watchdog = Is(false) }},
	{"pfc-watchdog", "a lossy port", "", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.Watchdog, f.Wire("l0:swp1").QoS.PFC.Value = Is(false), 0 }},
	{"pfc-headroom", "less than the cable holds", "error l0:swp1", "", headroom(100_000, "spectrum-4")},
	{"pfc-headroom", "less than the worst case", "warning l0:swp1", "", headroom(677_887, "spectrum-4")},
	{"pfc-headroom", "the worst case", "", "", headroom(677_888, "spectrum-4")},
	{"pfc-headroom", "an ASIC that the calculation is not for", "", "", headroom(300_000, "tomahawk-5")},

	{"ecn-off", "a switch", "error l0:swp1", "", func(f *Fabric) { f.Wire("l0:swp1").QoS.ECN[3] = Unset[fabric.ECN]() }},
	{"ecn-off", "a sender", "error " + nic, "", func(f *Fabric) { f.Wire(nic).Congestion.React.Set(3, false, At) }},
	{"ecn-off", "another priority", "", "", func(f *Fabric) { f.Wire(nic).Congestion.React.Set(0, false, At) }},
	{"ecn-off", "Spectrum-X", "", "profile: spectrum-x", func(f *Fabric) { f.Wire(nic).Congestion.React.Set(3, false, At) }},
	{"ecn-after-pfc", "above the pause threshold", "error l0:swp1", "", curve(3*roce.MiB, 4*roce.MiB)},
	{"ecn-after-pfc", "a little above, everywhere", "warning l[0-1]:swp[1-6] s[0-1]:swp[1-2]", "", func(f *Fabric) {
		everyWire(f, func(i *fabric.Interface) { i.QoS.PauseAt.Value = 75_000 })
	}},
	{"ecn-after-pfc", "only the maximum is", "", "", curve(150_000, 4*roce.MiB)},
	{"ecn-threshold", "far too early", "error l0:swp1", "", curve(5_000, 20_000)},
	{"ecn-threshold", "against the design", "error l0:swp1", "profile: lossless\nqos: {ecn: {min: 150000}}", curve(200_000, 1_500_000)},
	{"ecn-threshold", "probability 0", "error l0:swp1", "", func(f *Fabric) {
		never := Curve(150_000, 1_500_000)
		never.Probability = 0
		f.Wire("l0:swp1").QoS.ECN.Set(3, never, At)
	}},
	{"ecn-threshold", "rounded to cells", "", "profile: lossless\nqos: {ecn: {min: 150000}}", curve(159_744, 1_500_096)},
	{"cc-params", "against peers", "warning " + nic, "", func(f *Fabric) { f.Wire(nic).Congestion.Params.Set("rpg_ai_rate", 50, At) }},
	{"cc-params", "tuned everywhere", "", "", func(f *Fabric) { f.NICs(func(at string) { f.Wire(at).Congestion.Params.Set("rpg_ai_rate", 50, At) }) }},
	{"spx-cc-off", "the process died", "error h2:mlx5_[0-1]", "", func(f *Fabric) { f.Hosts(func(h string) { f.Device(h).CCDaemon = Is(h != "h2") }) }},
	{"spx-cc-off", "DCQCN everywhere", "", "", func(f *Fabric) { f.Hosts(func(h string) { f.Device(h).CCDaemon = Is(false) }) }},
	{"ar-mismatch", "the switch sprays", "error " + nic, "", func(f *Fabric) {
		f.Wire("l1:swp5").QoS.AdaptiveRouting, f.Wire(nic).QoS.AdaptiveRouting = Is(true), Is(false)
	}},
	{"ar-mismatch", "an uplink that could", "error l1:swp5", "profile: spectrum-x", func(f *Fabric) {
		f.Wire("l1:swp5").QoS.AdaptiveRouting, f.Wire("l1:swp5").Speed.Value = Is(false), 400*roce.Gbps
	}},
	{"ar-mismatch", "an 800G uplink, which cannot", "", "profile: spectrum-x", func(f *Fabric) { f.Wire("l1:swp5").QoS.AdaptiveRouting = Is(false) }},
}

func headroom(size roce.Bytes, asic string) func(*Fabric) {
	return func(f *Fabric) {
		f.Wire("l0:swp1").QoS.Headroom, f.Wire("l0:swp1").CableMetres, f.Device("l0").ASIC = Is(size), Is(300), Is(asic)
	}
}

func curve(low, high roce.Bytes) func(*Fabric) {
	return func(f *Fabric) { f.Wire("l0:swp1").QoS.ECN.Set(3, Curve(low, high), At) }
}
