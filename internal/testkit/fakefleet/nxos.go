package fakefleet

import (
	"fmt"
	"strings"
)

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
