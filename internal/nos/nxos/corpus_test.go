package nxos

import (
	"os"
	"path/filepath"
	"testing"

	"rocectl/internal/nos/stanza/stanzatest"
	"rocectl/internal/testenv"
)

func TestPublicSamples(t *testing.T) {
	for name, want := range map[string][]string{
		"01-show-policy-map.txt":              {"* 0 pfc=3 queue3=3 ecn3=300KiB/300KiB/100% ecn0=- mtu=9216"},
		"02-show-class-map.txt":               {"* 0 trust=pcp"},
		"03-show-run-interface-10.3.txt":      {"Eth1/17 0 release=10.3(4a) pfc-on=true pfc=? trust=? mtu=9216", "Eth1/15 0 pfc=none", "Eth1/1 0 pfc-on=?", "Po101 0 pfc-on=true"},
		"04-azure-local-93180.cfg":            {"Po50 26 trust=pcp priority=0 cos3=3 cos7=7 pfc=3 ecn3=300KiB/300KiB/100% watchdog=false", "Eth1/49 0 pfc=3 master=port-channel101"},
		"05-running-config-all-interface.cfg": {"Eth1/2 26 release=7.0(3)I7(6) pfc-on=? pfc=none mtu=1500 watchdog=false speed=1G"},
		"06-show-interface-pfc-n5k.txt":       {"Eth1/47 0 pfc=none RxPPP=7316 TxPPP=762946", "Eth4/16 0 pfc-on=false"},
		"07-show-lldp-neighbors-detail.txt":   {"Eth1/1 0 port-mac=11:11:22:22:33:01", "Eth1/51 0 neighbor=CONTOSO-DC1-TOR-01.contoso.local:Ethernet1/51"},
		"08-lldp-neighbors.json":              {"Eth1/1 0 neighbor=spine01:Ethernet1/4 neighbor-ip=[10.255.2.119]"},
	} {
		t.Run(name, func(t *testing.T) { stanzatest.Read(t, System, sample(t, name)).Want(t, want...) })
	}
}

func TestPublicListingsJoin(t *testing.T) {
	text := sample(t, "01-show-policy-map.txt") + "\n" + sample(t, "02-show-class-map.txt") + "\n" + sample(t, "03-show-run-interface-10.3.txt")
	stanzatest.Read(t, System, text).Want(t, "Eth1/17 26 trust=pcp cos3=3 cos7=7 queue3=3")

	blocks := []string{sample(t, "01-show-policy-map.txt"), sample(t, "02-show-class-map.txt"), sample(t, "03-show-run-interface-10.3.txt")}
	stanzatest.Read(t, System, blocks...).Want(t, "Eth1/17 26 trust=pcp pfc=3 ecn3=300KiB/300KiB/100%", "Eth1/15 26 pfc=none", "Eth1/1 26 pfc=?")
}

func TestPublicSampleCountsPFCPorts(t *testing.T) {
	on := 0
	for _, port := range stanzatest.Read(t, System, sample(t, "04-azure-local-93180.cfg")).Ports() {
		if port.Wire.QoS.PFC.Value.Has(3) {
			on++
		}
	}
	if on != 23 {
		t.Errorf("%d ports are lossless, want 23", on)
	}
}

func TestDeclinesOtherSystems(t *testing.T) {
	files, err := filepath.Glob(testenv.Shared(t, "corpus", "*", "*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no samples", err)
	}
	for _, name := range files {
		if info, err := os.Stat(name); err == nil && !info.IsDir() && filepath.Base(filepath.Dir(name)) != System.Name {
			t.Run(filepath.Base(name), func(t *testing.T) { stanzatest.Declines(t, System, stanzatest.File(t, name)) })
		}
	}
}

func sample(t *testing.T, name string) string {
	return stanzatest.File(t, testenv.Shared(t, "corpus", "switch", System.Name, name))
}
