package sonic

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/read/block"
	"rocectl/internal/testkit/nostest"
)

const wholeConfig = `{
"BUFFER_PG": {"Ethernet0,Ethernet8|3-4": {"profile": "long"}},
"BUFFER_PROFILE": {"long": {"pool": "ingress_lossless_pool", "xon": "19456", "xoff": "204800"}},
"CABLE_LENGTH": {"SITE": {"Ethernet0": "40m", "Ethernet8": "0m", "Ethernet99": "5m"}},
"DEVICE_METADATA": {"localhost": {"hostname": "leaf1", "hwsku": "Mellanox-SN5600-V256", "note": "hunter2"}},
"DSCP_TO_TC_MAP": {"M": {"26": "3", "48": "6"}, "G": {"26": "4"}},
"MAP_PFC_PRIORITY_TO_QUEUE": {"M": {"3": "3", "4": "4"}},
"PFC_WD": {"GLOBAL": {"POLL_INTERVAL": "200"}, "Ethernet0": {"detection_time": "400", "restoration_time": "400"}},
"PORT": {
  "Ethernet0": {"alias": "etp1", "lanes": "0,1,2,3", "speed": "400000", "mtu": "9216", "admin_status": "up"},
  "Ethernet8": {"alias": "Ethernet0", "lanes": "8,9"},
  "Ethernet-BP0": {"role": "Int"}},
"PORT_QOS_MAP": {"Ethernet0,Ethernet8": {"dscp_to_tc_map": "M", "tc_to_queue_map": "[TC_TO_QUEUE_MAP|M]", "tc_to_pg_map": "M",
  "pfc_to_queue_map": "M", "pfc_enable": "3", "pfcwd_sw_enable": "3"}},
"QUEUE": {"Ethernet0|3-4": {"wred_profile": "W"}, "Ethernet0|6": {"scheduler": "S"}, "CPU|0": {"scheduler": "absent"}},
"SCHEDULER": {"S": {"type": "STRICT"}},
"SNMP_COMMUNITY": {"hunter2": {"TYPE": "RO"}},
"TACPLUS": {"global": {"passkey": "hunter2"}},
"TC_TO_PRIORITY_GROUP_MAP": {"M": {"3": "3", "4": "4"}},
"TC_TO_QUEUE_MAP": {"M": {"3": "3", "4": "4", "6": "6"}},
"WRED_PROFILE": {"W": {"ecn": "ecn_all", "wred_green_enable": "true", "green_min_threshold": "150000", "green_max_threshold": 1500000,
  "green_drop_probability": "20"}},
"bgpraw": "neighbor 10.0.0.1 password hunter2"
}
`

const (
	healthy  = "true 200KiB priority 3 queue 3 lossless true ecn 150KB/1500KB/20%"
	noMarks  = "true 200KiB priority 3 queue 3 lossless true ecn unset"
	anyMarks = "true 200KiB priority 3 queue 3 lossless true ecn ?"
	lossy    = "true ? priority 3 queue 3 lossless false ecn 150KB/1500KB/20%"
)

func summary(s nostest.Switch) string {
	q := qos(s, "Ethernet0")
	return fmt.Sprint(nostest.Show(q.Watchdog), " ", nostest.Show(q.Headroom), " ", s.Treats("Ethernet0", 26))
}

// edited reads wholeConfig with each text replaced by the one that follows it.
func edited(t *testing.T, oldNew ...string) nostest.Switch {
	t.Helper()
	text := strings.NewReplacer(oldNew...).Replace(wholeConfig)
	if text == wholeConfig {
		t.Fatalf("%q changes nothing", oldNew)
	}
	return nostest.Read(t, System, "", text)
}

func TestEveryFormGivesTheSameFactsAndNoSecret(t *testing.T) {
	for _, text := range []string{
		wholeConfig, strings.ReplaceAll(wholeConfig, "\n", ""),
		"My config:\n\n    " + strings.ReplaceAll(wholeConfig, "\n", "\r\n\r\n    "),
		`{"localhost": {"DEVICE_METADATA": {"localhost": {"hostname": "leaf1"}}}, "asic0": ` + wholeConfig + "}",
	} {
		s := nostest.Read(t, System, "", text)
		equal(t, summary(s), healthy, s.Treats("Ethernet0", 48), "priority 6 queue 6 lossless false ecn unset strict",
			s.Hostname.Value, "leaf1", s.ASIC.Value, "spectrum-4", len(s.Ports()), 2, s.Kinds(), "", s.Holds("hunter2"), false)
	}
}

func TestACutConfigMisleadsNowhere(t *testing.T) {
	nostest.Cuts(t, System, strings.ReplaceAll(wholeConfig, ", ", ",\n"), "Ethernet0", summary)
	equal(t, nostest.Read(t, System, "", wholeConfig[:len(wholeConfig)/2]).Kinds(), "damaged:12")
}

func TestPortSettings(t *testing.T) {
	s := nostest.Read(t, System, "", wholeConfig)
	set, bare := s.At("Ethernet0").Wire, s.At("Ethernet8").Wire
	equal(t, set.MTU.Value, 9216, set.Speed.Value, "400G", set.Lanes.Value, 4, set.CableMetres.Value, 40, set.AltNames.Value, "[etp1]",
		set.QoS.PFC.Origin, "switch.txt:14", set.QoS.PFC.Origin.Text, "PORT_QOS_MAP|Ethernet0,Ethernet8 pfc_enable: 3",
		bare.MTU.Value, 9100, nostest.Show(bare.Enabled), false, nostest.Show(bare.CableMetres), "unset", bare.AltNames.Has(), false,
		nostest.Show(bare.QoS.Watchdog), false, s.Treats("Ethernet8", 26), "priority 3 queue 3 lossless true ecn unset",
		s.Treats("Ethernet8", 10), "priority 0 queue 0 lossless false ecn unset")
}

func TestAPortIsFoundByItsAlias(t *testing.T) {
	config := block.FromText("switch.txt", wholeConfig)
	counters := block.FromText("switch.txt", "  Port Rx    PFC0\n---------  ------\n     etp1      42\n")
	s := nostest.ReadBlocks(t, System, config, counters)
	equal(t, len(s.Ports()), 2, s.At("etp1").Name, "Ethernet0", s.Counter("Ethernet0", "sonic.pfc.0.rx"), 42)
}

func TestEdits(t *testing.T) {
	const binding, queue = `"dscp_to_tc_map": "M", `, `{"wred_profile": "W"}`
	for _, c := range []struct{ old, new, want, problems string }{
		{binding, "", "true 200KiB priority 0 queue 0 lossless false ecn unset", ""},
		{binding, `"dscp_to_tc_map": "absent", `, "true 200KiB priority ?", "skipped:13"},
		{binding, binding + `"novel": "hunter2", `, "? 200KiB priority ?", "skipped:13"},
		{`"48": "6"`, `"64": "hunter2"`, "true 200KiB priority ?", "skipped:6"},
		{`"26": "3"`, `"26": "8"`, "true 200KiB priority ?", ""},
		{`"pfc_enable": "3"`, `"pfc_enable": ""`, lossy, ""},
		{`"pfc_enable": "3"`, `"pfc_enable": "3-4"`, "true ? priority 3 queue 3 lossless ? ecn 150KB/1500KB/20%", "skipped:14"},
		{`GROUP_MAP": {"M": {"3": "3"`, `GROUP_MAP": {"M": {"3": "0"`, lossy, ""},
		{`TO_QUEUE": {"M": {"3": "3"`, `TO_QUEUE": {"M": {"3": "2"`, lossy, ""},
		{`"pfc_enable": "3"`, `"pfc_enable": "3,4"`, "?" + healthy[4:], "skipped:14"},
		{`"pfcwd_sw_enable": "3"`, `"pfcwd_sw_enable": "4"`, "false" + healthy[4:], ""},
		{`, "pfcwd_sw_enable": "3"}},`, `}},`, healthy, ""},
		{`, "pfcwd_sw_enable": "3"}},`, `}}, "VERSIONS": {"DATABASE": {"VERSION": "version_202405_01"}},`, "false" + healthy[4:], ""},
		{`"detection_time": "400"`, `"detection_time": "soon"`, "?" + healthy[4:], "skipped:8"},
		{`"profile": "long"`, `"profile": "NULL"`, strings.Replace(healthy, "200KiB", "?", 1), ""},
		{`, "xoff": "204800"`, ``, strings.Replace(healthy, "200KiB", "0B", 1), ""},
		{"ecn_all", "ecn_red", noMarks, ""},
		{queue, "{}", noMarks, ""},
		{"ecn_all", "ecn_novel", anyMarks, "skipped:21"},
		{`"150000"`, `"150KB"`, anyMarks, "skipped:21"},
		{`"wred_green_enable": "true"`, `"wred_green_enable": "false"`, anyMarks, "skipped:21"},
		{`"Ethernet0|3-4": {"wred`, `"Ethernet0|three": {"wred`, anyMarks, "skipped:15"},
		{`"Ethernet0|3-4": {"wred`, `"leaf1|Asic0|Ethernet0|3": {"wred`, healthy, ""},
		{`"Ethernet0|3-4": {"wred`, `"card2|Asic0|Ethernet0|3": {"wred`, noMarks, ""},
		{`"QUEUE": {"Ethernet0|3-4"`, `"ROCE_PROFILE": {"on": {}}, "QUEUE": {"Ethernet0|4"`, anyMarks, "skipped:15"},
	} {
		t.Run(c.new, func(t *testing.T) {
			s := edited(t, c.old, c.new)
			equal(t, summary(s), c.want, s.Kinds(), c.problems, s.Holds("hunter2"), false)
		})
	}
}

func TestTheGlobalMapServesPortsWithoutTheirOwn(t *testing.T) {
	s := edited(t, `{"Ethernet0,Ethernet8": {`, `{"global": {"dscp_to_tc_map": "G"}, "Ethernet0": {`)
	equal(t, summary(s), healthy, s.Treats("Ethernet8", 26), "priority 4 queue ? lossless false ecn ?")
}

func TestPortChannels(t *testing.T) {
	const channel = `"PORTCHANNEL": {"PortChannel1": {"mtu": "1500", "admin_status": "down"}}, "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet0": {}},
		"PORTCHANNEL_INTERFACE": {"PortChannel1|10.0.0.0/31": {"NULL": "NULL"}}, "SCHEDULER"`
	s := edited(t, `"SCHEDULER"`, channel)
	member := s.At("Ethernet0").Wire
	equal(t, member.Master.Value, "PortChannel1", member.MTU.Value, 1500, nostest.Show(member.Enabled), false, member.Routed.Value, true,
		s.Interfaces["PortChannel1"].Addresses.Value, "[10.0.0.0/31]", summary(s), healthy)
	s = edited(t, `"SCHEDULER"`, channel, `"PORT_QOS_MAP": {`, `"PORT_QOS_MAP": {"PortChannel1": {"dscp_to_tc_map": "G"}, `)
	equal(t, s.Treats("Ethernet0", 26), "priority ?", s.Kinds(), "skipped:13")
}

func TestAFragmentHasNoDefaults(t *testing.T) {
	b := block.FromText("grep.txt", wholeConfig)
	b.Filtered = true
	for _, s := range []nostest.Switch{nostest.ReadBlocks(t, System, b), edited(t, "DEVICE_METADATA", "OTHER")} {
		equal(t, summary(s), healthy, s.Treats("Ethernet0", 10), "priority ?",
			nostest.Show(s.At("Ethernet8").MTU()), "?", nostest.Show(qos(s, "Ethernet8").Watchdog), "?")
	}
}

func TestADumpOfRedis(t *testing.T) {
	s := nostest.Read(t, System, "", `{"PORT|Ethernet0": {"type": "hash", "value": {"mtu": "4200"}}, "PORT_QOS_MAP|Ethernet0": {"pfc_enable": "3"}}`)
	equal(t, s.At("Ethernet0").MTU().Value, 4200, qos(s, "Ethernet0").PFC.Value, "3")
}

func TestOtherDocumentsAreDeclined(t *testing.T) {
	nostest.Declines(t, System, `{"HOST": "db", "PORT": 5432}`, `{"PORT": {"http": {"n": 80}}}`, `["PORT"]`, `export "PORT"=1`, "Port  Rx\n----  --\n1     2\n", "")
}

func FuzzRead(f *testing.F) {
	nostest.Fuzz(f, System, wholeConfig, countersText, portsText, linksText, dropsText)
}
