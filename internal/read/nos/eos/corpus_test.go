package eos

import (
	"testing"

	"rocectl/internal/model/roce"
	"rocectl/internal/testkit/nostest"
)

func TestPublicSamples(t *testing.T) {
	for name, want := range map[string][]string{
		"01-avd-qos.cfg": {
			"Et1 26 pfc=none watchdog=true watchdog-ms=50 action=forward mtu=1500 priority=?",
			"Et1 26 ecn2=320KiB/320KiB/90% ecn4=320segments/320segments/100%", "Et3 0 master=Port-Channel3 weight3=30",
		},
		"02-avd-ethernet-interfaces.cfg": {"Et1 0 pfc-on=true pfc=? speed=100G", "Et2 0 pfc=5", "Et3 0 pfc=none", "Et21 0 trust=port"},
		"03-running-config-all-4.19.cfg": {"Et1/1 26 release=4.19.1F mtu=9212 trust=dscp priority=3 pfc=none watchdog=false ecn=unset", "Et1/2 26 trust=pcp"},
		"04-pfc-counters.json":           {"Et3/2/1 0 pfc.rxFrames=0 pfc.txFrames=2"},
		"05-ecn-counters-queue.json":     {"Et10/20/1 0 txQueue1.markedPackets=2", "Et10/28/1 0 txQueue0.markedPackets= txQueue1.markedPackets=0"},
		"06-counters-queue-detail.json":  {"Et1 0 ucast.TC0.droppedPackets=2", "Et2 0 mcast.TC0.droppedPackets=3 ucast.TC0.droppedPackets=0"},
		"07-counters-queue-drops-voq.json": {
			"Et48 0 voq.TC1.droppedPackets=4 ucast.TC1.droppedPackets=5", "Et49 0 voq.TC1.droppedPackets=7 ucast.TC1.droppedPackets=7",
		},
		"08-lldp-neighbors-detail.json": {"Et22 0 neighbor=linux:eth0 chassis=00:0c:29:7b:d2:a8 port-mac=00:0c:29:7b:d2:a8 station=true neighbor-ip=[10.199.1.22]"},
		"09-lldp-neighbors.txt":         {"Ethernet2 0 neighbor=arista2:Ethernet2", "Ethernet7 0 neighbor=arista2:Ethernet7"},
	} {
		t.Run(name, func(t *testing.T) { nostest.Read(t, System, "", nostest.Corpus(t, System, name)).ExpectRows(want...) })
	}
}

// Every port of this sample has a policy that classifies by access list, so the map is checked on a port without one.
func TestPublicSampleMapsAndUnits(t *testing.T) {
	s := nostest.Read(t, System, "", nostest.Corpus(t, System, "01-avd-qos.cfg")+"interface Ethernet9\n   qos trust dscp\n   service-profile uc_mc_queues_test\n")
	s.ExpectRows("Et9 26 queue=4", "Et9 24 queue=1 ecn=3000us/9000us/90%")
	if priority, _ := s.Port("Et1").Wire.QoS.DSCP.Value.Priority(26); priority != roce.Priority(4) {
		t.Errorf("the map sends DSCP 26 to %d", priority)
	}
}
