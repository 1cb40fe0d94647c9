package stanza

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/read/block"
)

func TestPorts(t *testing.T) {
	for list, want := range map[string]string{
		"ethernet1-3,5":            "Ethernet1 Ethernet2 Ethernet3 Ethernet5",
		"ethernet 1/7":             "Ethernet1/7",
		"eth1/1-2 , eth1/9":        "Ethernet1/1 Ethernet1/2 Ethernet1/9",
		"et1/1-3/1":                "Ethernet1/1 Ethernet2/1 Ethernet3/1",
		"e1/1/1 - ethernet1/1/2":   "Ethernet1/1/1 Ethernet1/1/2",
		"port-channel10-11, vlan5": "Port-Channel10 Port-Channel11 Vlan5",
		"ethernet2.100":            "Ethernet2.100",
		"ethernet1/1-2/4":          "",
		"ethernet4-2":              "",
		"ethernet1-99999":          "",
		"management1":              "",
	} {
		if got, _ := Ports(strings.Fields(list)); strings.Join(got, " ") != want {
			t.Errorf("Ports(%q) = %v, want %s", list, got, want)
		}
	}
}

func TestParseFindsStanzas(t *testing.T) {
	for name, text := range map[string]string{
		"indented": "interface Et1\n   mtu 9000\n   shutdown\nrouter bgp 1\n   shutdown\n",
		"flat":     "interface Et1\nmtu 9000\n!\nshutdown\nrouter bgp 1\nshutdown\n",
		"quoted":   "Leaf\n\n    interface Et1\n       mtu 9000\n       shutdown\n    ip routing\n",
		"typed":    "sw(config)#interface Et1\nsw(config-if-Et1)#mtu 9000\nsw(config-if-Et1)#shutdown\nsw(config-if-Et1)#exit\nsw(config)#ip routing\n",
		"banner":   "banner motd #\ninterface Et9\n mtu 1500\n#\nbanner login\ninterface Et8\n mtu 1500\nEOF\ninterface Et1\n mtu 9000 ! jumbo\n shutdown\n",
	} {
		got := ""
		for _, z := range Parse(block.FromText(name, text)) {
			for _, s := range z.Body {
				got += fmt.Sprint(z.Name(), s.Words)
			}
		}
		if want := "Et1[mtu 9000]Et1[shutdown]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestDialectOf(t *testing.T) {
	for text, want := range map[string]Dialect{
		"interface Ethernet1/1\n priority-flow-control on":                                          EOS,
		"interface Ethernet1/1\n priority-flow-control mode on\n priority-flow-control priority 3 ": EOS,
		"interface Ethernet1/1\n priority-flow-control mode on":                                     NXOS,
		"version 10.3(4a)\ninterface Ethernet1/1\n mtu 9214":                                        NXOS,
		"interface Ethernet1/1\n mtu 9000":                                                          Either,
		"interface ethernet 1/1 mtu 9000 force":                                                     Other,
		"interface ethernet 1/1\n qos trust L3":                                                     Other,
		"interface GigabitEthernet0/1\n mtu 9000":                                                   Other,
		"hostname fw\ninterface Management1/1\n nameif oob\ninterface Ethernet1/1":                  Other,
		"interface port-channel4\n priority-flow-control mode on\n vlt-port-channel 4":              Other,
		"PFC configuration:": Other,
	} {
		if got := DialectOf(block.FromText("x", text)); got != want {
			t.Errorf("DialectOf(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRangesAreBounded(t *testing.T) {
	b := block.FromText("x", "interface Et1/1-16000\ninterface Et2/1-16000\n")
	if c := Load(b, EOS); len(c.Interfaces) != 0 || len(b.Evidence.Problems) != 1 {
		t.Errorf("%d interfaces, problems %v", len(c.Interfaces), b.Evidence.Problems)
	}
}
