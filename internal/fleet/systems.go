package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/design"
	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/nos/cumulus"
	"rocectl/internal/nos/eos"
	"rocectl/internal/nos/junos"
	"rocectl/internal/nos/nxos"
	"rocectl/internal/nos/onyx"
	"rocectl/internal/nos/sonic"
)

// system is a switch system, and how a fleet's switch of that kind presents itself.
type system struct {
	nos.System
	description string
	ecn         fabric.ECN
	portName    func(cage, half int) string
	transcript  func(*Fleet, *device) []byte
}

var cumulusLinux = &system{
	cumulus.System, "Cumulus Linux version 5.15.0 running on Nvidia SN5600", design.DefaultECN,
	naming("swp%d", 1, "", "s0", "s1"), cumulusTranscript,
}

var percentECN = fabric.ECN{
	Min: fabric.Threshold{Amount: 55, Unit: fabric.InPercent}, Max: fabric.Threshold{Amount: 90, Unit: fabric.InPercent}, Probability: 100,
}

var systems = []*system{
	cumulusLinux,
	{
		eos.System, "Arista Networks EOS version 4.33.1F running on an Arista Networks DCS-7060X6-64PE", design.DefaultECN,
		naming("Ethernet%d", 1, "/1", "/1", "/5"), eosTranscript,
	},
	{nxos.System, "Cisco Nexus Operating System (NX-OS) Software 10.5(2)", design.DefaultECN, naming("Ethernet1/%d", 1, "", "/1", "/2"), nxosTranscript},
	{junos.System, "Juniper Networks, Inc. qfx5240-64od Ethernet Switch", percentECN, naming("et-0/0/%d", 0, "", ":0", ":1"), junosTranscript},
	{sonic.System, "SONiC Software Version: SONiC.202411 - HwSku: ACS-SN5600", design.DefaultECN, sonicPort, sonicTranscript},
	{onyx.System, "Nvidia Onyx 3.10.4606", design.DefaultECN, naming("Eth1/%d", 1, "", "/1", "/2"), onyxTranscript},
}

// naming names ports by their cage, with one ending for a whole cage and one for each half.
func naming(format string, firstCage int, endings ...string) func(cage, half int) string {
	return func(cage, half int) string { return fmt.Sprintf(format, firstCage+cage) + endings[half-whole] }
}

// applied writes a rendered config as the switch shows it afterwards: without the comments and the steps that stage it.
func (t *transcript) applied(config string, steps ...string) {
	for line := range strings.Lines(config) {
		if !slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(line, step) }) {
			t.WriteString(line)
		}
	}
}

func eosTranscript(f *Fleet, s *device) []byte {
	t := &transcript{prompt: s.name + "#"}
	t.typed("show running-config")
	t.line("! Command: show running-config\n! device: %s (DCS-7060X6-64PE, EOS-4.33.1F)\n!", s.name)
	t.applied(s.config, "! ", "configure ")
	t.typed("show lldp neighbors")
	t.line("Last table change time   : 12 days, 4:31:17 ago\nNumber of table inserts  : %d\nNumber of table deletes  : 0", len(s.ports))
	t.line("Number of table drops    : 0\nNumber of table age-outs : 0\n")
	t.line("Port          Neighbor Device ID       Neighbor Port ID    TTL\n---------- ------------------------ ---------------------- ---")
	for _, p := range s.ports {
		t.line("%-13s %-24s %-19s 120", strings.Replace(p.name, "Ethernet", "Et", 1), p.peer.device.name, p.peer.dottedID())
	}
	for sample := range samples {
		pauses, marks := object{}, object{}
		for _, p := range s.ports {
			now := p.reading(sample)
			pauses[p.name] = object{"rxFrames": now.count(rxPauses), "txFrames": now.count(txPauses)}
			marks[p.name] = object{"queueCounters": object{strconv.Itoa(int(f.RoCE.Priority)): strconv.FormatUint(now.total(txMarks), 10)}}
		}
		t.typed("show clock")
		t.line("%s\nTimezone: UTC\nClock source: NTP server (10.0.255.1)", sampleTime(sample).Format("Mon Jan _2 15:04:05 2006"))
		t.typed("show priority-flow-control counters | json")
		t.json(object{"interfaceCounters": pauses})
		t.typed("show qos interfaces ecn counters queue | json")
		t.json(object{"intfQueueCounters": marks})
	}
	return t.Bytes()
}

// dottedID is lldpID as EOS and NX-OS print it.
func (p *port) dottedID() string {
	if mac := []byte(p.mac(p.number)); p.isNIC() {
		return fmt.Sprintf("%x.%x.%x", mac[:2], mac[2:4], mac[4:])
	}
	return p.name
}

func nxosTranscript(f *Fleet, s *device) []byte {
	t := &transcript{prompt: s.name + "# "}
	t.typed("show running-config")
	t.line("\n!Command: show running-config\n!Time: %s\n\nversion 10.5(2) Bios:version 01.11", firstSample.Format("Mon Jan _2 15:04:05 2006"))
	t.applied(s.config, "! ", "checkpoint ", "configure ", "end")
	t.typed("show lldp neighbors | json")
	var neighbors []object
	for _, p := range s.ports {
		kind, capability := "Interface Name", "BR"
		if p.peer.isNIC() {
			kind, capability = "Mac Address", "S"
		}
		neighbors = append(neighbors, object{
			"chassis_type": "Locally Assigned", "chassis_id": p.peer.device.name, "l_port_id": strings.Replace(p.name, "Ethernet", "Eth", 1),
			"hold_time": 120, "system_capability": capability, "enabled_capability": capability, "port_type": kind, "port_id": p.peer.dottedID(),
			"mgmt_addr_type": "IPV4", "mgmt_addr": p.peer.management().String(),
		})
	}
	t.json(object{"neigh_hdr": "neigh_hdr", "TABLE_nbor": object{"ROW_nbor": neighbors}, "neigh_count": len(neighbors)})
	for sample := range samples {
		t.typed("show clock")
		t.line("%s\nTime source is NTP", sampleTime(sample).Format("15:04:05.000 MST Mon Jan 02 2006"))
		t.typed("show interface priority-flow-control")
		t.line("%s\nPort               Mode Oper(VL bmap)  RxPPP      TxPPP     \n%[1]s\n", strings.Repeat("=", 60))
		for _, p := range s.ports {
			now := p.reading(sample)
			t.line("%-18s On   On  %-10s%-10d %-10d", p.name, fmt.Sprintf("(%x)", 1<<f.RoCE.Priority), now.count(rxPauses), now.count(txPauses))
		}
	}
	return t.Bytes()
}

func junosTranscript(_ *Fleet, s *device) []byte {
	t := &transcript{prompt: "admin@" + s.name + "> "}
	t.typed("show configuration | display set | no-more")
	t.line("set version 23.4X100-D20.7-EVO")
	t.applied(s.config, "#", "delete ", "configure", "\n")
	t.typed("show lldp neighbors detail | display json | no-more")
	leaf := func(text string) []object { return []object{{"data": text}} }
	var neighbors []object
	for _, p := range s.ports {
		kind := "Interface name"
		if p.peer.isNIC() {
			kind = "Mac address"
		}
		neighbors = append(neighbors, object{
			"lldp-local-interface": leaf(p.name), "lldp-local-parent-interface-name": leaf("-"),
			"lldp-remote-chassis-id-subtype": leaf("Mac address"), "lldp-remote-chassis-id": leaf(p.peer.chassis().String()),
			"lldp-remote-port-id-subtype": leaf(kind), "lldp-remote-port-id": leaf(p.peer.lldpID()),
			"lldp-remote-port-description": leaf(p.peer.interfaceName()), "lldp-remote-system-name": leaf(p.peer.device.name),
		})
	}
	t.json(object{"lldp-neighbors-information": []object{{"lldp-neighbor-information": neighbors}}})
	return t.Bytes()
}

// onyxTranscript holds the config alone, so that its cables are known only from their far ends.
func onyxTranscript(_ *Fleet, s *device) []byte {
	t := &transcript{prompt: s.name + " [standalone: master] # "}
	t.typed("show running-config")
	t.line("##\n## Running database \"initial\"\n## Generated at %s\n## Hostname: %s\n##", firstSample.Format("2006/01/02 15:04:05 -0700"), s.name)
	t.applied(s.config, "#", "enable", "configure ", "exit")
	return t.Bytes()
}
