package cumulus

import (
	"strings"
	"testing"

	"rocectl/internal/model/counter"
	"rocectl/internal/testkit/nostest"
)

const portsJSON = `{"eth0": {"type": "eth", "link": {"mtu": 1500}},
"swp7": {"type": "swp", "link": {"admin-status": "up", "oper-status": "down", "mtu": 9000, "speed": "400G"},
  "lldp": {"neighbor": {"n1": {"chassis": {"system-name": "n1"}, "port": {"name": "02:00:00:00:00:0A", "description": "eth3"}}}},
  "counters": {"link": {"carrier-down-count": 4}}}}
`

const countersText = `Interface: swp7
                      operational  description
--------------------  -----------  -----------
rx-stats                           What came in
  rx-pfc-stats
    pause-packets     1234         Pauses
Interface: swp8
                      operational
--------------------  -----------
rx-stats
  rx-pfc-stats
    pause-packets     5678
`

const dropsText = `#  sPort  dPort  Drop group  Drop reason - Recommended action       Severity
-  -----  -----  ----------  -------------------------------------  --------
1  swp1   swp2   Buffer      Tail drop - Monitor congestion         Warn
2  swp1   swp2   Buffer      Port TC Congestion Threshold Crossed   Notice
3  swp3   N/A    L3          Packet size is larger than MTU - Look  Warn
`

func TestPortList(t *testing.T) {
	s := nostest.Read(t, System, "", portsJSON)
	p := s.At("swp7").Wire
	equal(t, len(s.Ports()), 1, nostest.Show(p.Up), false, p.Enabled.Value, true, p.MTU.Value, 9000, p.Speed.Value, "400G",
		p.Neighbor.Value, "n1:eth3", p.Neighbor.Value.PortMAC, "02:00:00:00:00:0a", s.Counter("swp7", "nvue.link.carrier-down-count"), 4)
	s = nostest.Read(t, System, "", "Interface  Speed  Type  Remote Host  Remote Port\n---------  -----  ----  -----------  -----------\n"+
		"swp7              swp   spine2       swp9s1\n")
	equal(t, s.At("swp7").Neighbor().Value, "spine2:swp9s1", nostest.Show(s.At("swp7").Speed()), "?")
}

func TestFlapsUnderLinkStats(t *testing.T) {
	s := nostest.Read(t, System, "", `{"swp7": {"type": "swp", "link": {"stats": {"carrier-down-count": 3, "carrier-transitions": 6}}}}`)
	equal(t, counter.Read(s.At("swp7")).Total(counter.LinkDowns).N, 3)
}

func TestCountersOfSeveralPorts(t *testing.T) {
	const pauses = "nvue.rx-stats.rx-pfc-stats.pause-packets"
	s := nostest.Read(t, System, "", countersText)
	equal(t, s.Counter("swp7", pauses), 1234, s.Counter("swp8", pauses), 5678)
	nostest.Cuts(t, System, countersText, "swp8", func(s nostest.Switch) string { return s.Counter("swp8", pauses) })
}

func TestAProfileIsNeverCut(t *testing.T) {
	for _, file := range []string{"04-rest-qos-roce-sn2201.json", "06-show-qos-roce.txt"} {
		nostest.Cuts(t, System, nostest.Corpus(t, System, file), "*", func(s nostest.Switch) string { return s.Treats("*", 26) })
	}
}

func TestDropClasses(t *testing.T) {
	drops := nostest.Read(t, System, "", dropsText).Drops
	equal(t, drops[0].Class, "buffer", drops[0].Egress, "swp2", drops[1].Class, "other", drops[2].Class, "mtu")
	wrapped := strings.NewReplacer("Drop group", "Drop      ", "Severity\n", "Severity\n                 Group\n").Replace(dropsText)
	equal(t, nostest.Read(t, System, "", wrapped).Drops[0].Class, "buffer")
	nostest.Declines(t, System, strings.ReplaceAll(dropsText, "swp", "Eth"))
}

func TestPlatform(t *testing.T) {
	s := nostest.Read(t, System, "", `{"asic-model": "Spectrum-4", "system-type": "SN5610"}`)
	equal(t, s.ASIC.Value, "spectrum-4", s.Model.Value, "SN5610")
}

func TestSize(t *testing.T) {
	for text, want := range map[string]int{"146.48 KB": 150000, "1.43 MB": 1500000, "156.00 KB": 159744, "40000 B": 40000, "n/a": 0, "-1": 0} {
		got, ok := size(text)
		equal(t, int(got), want, ok, want > 0)
	}
}
