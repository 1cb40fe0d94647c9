package nxos

import (
	"testing"

	"rocectl/internal/read/block"
	"rocectl/internal/testkit/nostest"
)

func TestPublicSamples(t *testing.T) {
	for name, want := range map[string][]string{
		"01-show-policy-map.txt":              {"* 0 pfc=3 queue3=3 ecn3=300KiB/300KiB/100% ecn0=unset mtu=9216"},
		"02-show-class-map.txt":               {"* 0 trust=pcp"},
		"03-show-run-interface-10.3.txt":      {"Eth1/17 0 release=10.3(4a) pfc-on=true pfc=? trust=? mtu=9216", "Eth1/15 0 pfc=none", "Eth1/1 0 pfc-on=?", "Po101 0 pfc-on=true"},
		"04-azure-local-93180.cfg":            {"Po50 26 trust=pcp priority=0 cos3=3 cos7=7 pfc=3 ecn3=300KiB/300KiB/100% watchdog=false", "Eth1/49 0 pfc=3 master=port-channel101"},
		"05-running-config-all-interface.cfg": {"Eth1/2 26 release=7.0(3)I7(6) pfc-on=? pfc=none mtu=1500 watchdog=false speed=1G"},
		"06-show-interface-pfc-n5k.txt":       {"Eth1/47 0 pfc=none RxPPP=7316 TxPPP=762946", "Eth4/16 0 pfc-on=false"},
		"07-show-lldp-neighbors-detail.txt":   {"Eth1/1 0 port-mac=11:11:22:22:33:01", "Eth1/51 0 neighbor=CONTOSO-DC1-TOR-01.contoso.local:Ethernet1/51"},
		"08-lldp-neighbors.json":              {"Eth1/1 0 neighbor=spine01:Ethernet1/4 neighbor-ip=[10.255.2.119]"},
	} {
		t.Run(name, func(t *testing.T) { nostest.Read(t, System, "", nostest.Corpus(t, System, name)).ExpectRows(want...) })
	}
}

func TestPublicListingsJoin(t *testing.T) {
	var text string
	var blocks []*block.Block
	for _, file := range []string{"01-show-policy-map.txt", "02-show-class-map.txt", "03-show-run-interface-10.3.txt"} {
		part := nostest.Corpus(t, System, file)
		text, blocks = text+part+"\n", append(blocks, block.FromText(file, part))
	}
	nostest.Read(t, System, "", text).ExpectRows("Eth1/17 26 trust=pcp cos3=3 cos7=7 queue3=3")
	nostest.ReadBlocks(t, System, blocks...).ExpectRows("Eth1/17 26 trust=pcp pfc=3 ecn3=300KiB/300KiB/100%", "Eth1/15 26 pfc=none", "Eth1/1 26 pfc=?")
}

func TestPublicSampleCountsPFCPorts(t *testing.T) {
	on := 0
	for _, port := range nostest.Read(t, System, "", nostest.Corpus(t, System, "04-azure-local-93180.cfg")).Ports() {
		if port.Wire.QoS.PFC.Value.Has(3) {
			on++
		}
	}
	if on != 23 {
		t.Errorf("%d ports are lossless, want 23", on)
	}
}
