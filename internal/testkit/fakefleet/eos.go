package fakefleet

import (
	"fmt"
	"strconv"
	"strings"
)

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
