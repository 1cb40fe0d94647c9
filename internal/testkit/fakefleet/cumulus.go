package fakefleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
)

func cumulusTranscript(f *Fleet, s *device) []byte {
	t := &transcript{prompt: "cumulus@" + s.name + ":mgmt:~$ "}
	t.typed("nv config show -o commands")
	cumulusPorts(t, f, s)
	cumulusQoS(t, f, s)
	t.line("nv set system hostname %s\nnv set system wjh channel forwarding trigger l3\nnv set system wjh state enabled", s.name)
	t.typed("nv show platform")
	t.table([][]string{{"", "operational"}, {"system-mac", s.chassis().String()}, {"manufacturer", "Nvidia"}, {"system-type", "SN5600"}, {"asic-model", "Spectrum-4"}})
	cumulusPools(t, f, s.ports[0])
	t.typed("nv show interface lldp")
	rows := [][]string{{"Interface", "Speed", "Type", "Remote Host", "Remote Port"}}
	for _, p := range s.ports {
		rows = append(rows, []string{p.name, p.speed.String(), "swp", p.peer.device.name, p.peer.lldpID()})
	}
	t.table(rows)
	t.sampled(func(sample int) {
		t.typed("nv show interface qos-roce-counters -o json")
		all := object{}
		for _, p := range s.ports {
			all[p.name] = object{"qos": object{"roce": object{"counters": roceCounters(p.reading(sample))}}}
		}
		t.json(all)
	})
	cumulusDrops(t, s)
	return t.Bytes()
}

// cumulusPools writes the sizes of the switch's buffer pools, which its config gives only as shares.
func cumulusPools(t *transcript, f *Fleet, p *port) {
	t.typed("nv show interface %s qos roce status pool-map", p.name)
	lossless := strconv.Itoa(int(f.RoCE.Priority))
	others := strings.TrimSuffix(strings.Replace("0,1,2,3,4,5,6,7,", lossless+",", "", 1), ",")
	t.table([][]string{
		{"", "name", "mode", "pool-id", "switch-priorities", "traffic-class", "size", "current-usage", "max-usage"},
		{"0", "lossy-default-ingress", "DYNAMIC", "2", others, "-", "68.42 MB", "0 Bytes", "1.21 MB"},
		{"1", "roce-reserved-ingress", "DYNAMIC", "3", lossless, "-", "68.42 MB", "2.30 MB", "17.90 MB"},
		{"2", "lossy-default-egress", "DYNAMIC", "13", "-", "0,6", "68.42 MB", "0 Bytes", "1.22 MB"},
		{"3", "roce-reserved-egress", "DYNAMIC", "14", "-", "3", "inf", "2.29 MB", "17.47 MB"},
	})
}

// lldpID returns the port id that a port announces. A host's lldpd gives its MAC address.
func (p *port) lldpID() string {
	if p.isNIC() {
		return p.mac(p.number).String()
	}
	return p.name
}

func cumulusPorts(t *transcript, f *Fleet, s *device) {
	set := func(setting string, has func(*port) bool) {
		if ports := slices.DeleteFunc(slices.Clone(s.ports), func(p *port) bool { return !has(p) }); len(ports) > 0 {
			t.line("nv set interface %s %s", portRanges(ports), setting)
		}
	}
	t.line("nv set interface eth0 ipv4 address %s/16\nnv set interface eth0 type eth\nnv set interface eth0 vrf mgmt", s.management())
	for _, p := range s.ports {
		if p.half == 0 {
			t.line("nv set interface swp%d link breakout 2x lanes-per-port 4", p.cage+1)
		}
	}
	set("type swp", func(*port) bool { return true })
	set("link state up", func(*port) bool { return true })
	set(fmt.Sprintf("link mtu %d", plainMTU), func(p *port) bool { return p.mtu == plainMTU })
	set("qos pfc-watchdog state enable", func(p *port) bool { return p.watchdog })
	set("qos pfc profile no-pfc", func(p *port) bool { return !p.pfc })
	set("qos congestion-control profile no-ecn", func(p *port) bool { return p.ecn == fabric.ECN{} })
	set("qos congestion-control profile deep", func(p *port) bool { return p.ecn == lateECN })
	set("router adaptive-routing state enabled", func(*port) bool { return f.Profile == design.SpectrumX })
}

// portRanges writes ports as NVUE does: "swp1s0-1,swp33-48".
func portRanges(ports []*port) string {
	var spans []string
	for i := 0; i < len(ports); i++ {
		first, span := ports[i], ports[i].name
		for i+1 < len(ports) && first.half == whole && ports[i+1].half == whole && ports[i+1].cage == ports[i].cage+1 {
			i++
			span = first.name + "-" + strconv.Itoa(ports[i].cage+1)
		}
		if i+1 < len(ports) && first.half == 0 && ports[i+1].cage == first.cage {
			i, span = i+1, span+"-1"
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, ",")
}

func cumulusQoS(t *transcript, f *Fleet, s *device) {
	qos := func(format string, args ...any) { t.line("nv set qos "+format, args...) }
	uses := func(has func(*port) bool) bool { return slices.ContainsFunc(s.ports, has) }
	if uses(func(p *port) bool { return p.ecn == fabric.ECN{} }) {
		qos("congestion-control no-ecn traffic-class 3 ecn disable")
	}
	if uses(func(p *port) bool { return p.ecn == lateECN }) {
		qos("congestion-control deep traffic-class 3 ecn enable")
		qos("congestion-control deep traffic-class 3 max-threshold %d", lateECN.Max.Amount)
		qos("congestion-control deep traffic-class 3 min-threshold %d", lateECN.Min.Amount)
	}
	if f.RoCE.Priority != design.DefaultPriority { // moved into the profile's traffic class, as NVIDIA's guide does
		qos("egress-queue-mapping default-global switch-priority %d traffic-class 0", design.DefaultPriority)
		qos("egress-queue-mapping default-global switch-priority %d traffic-class 3", f.RoCE.Priority)
		qos("pfc default-global switch-priority %d", f.RoCE.Priority)
	}
	if priority := f.priority(f.classify(s.ports[0], f.RoCE.DSCP)); int(priority) != int(f.RoCE.DSCP>>3) {
		qos("mapping default-global dscp %d switch-priority %d", f.RoCE.DSCP, priority)
	}
	if uses(func(p *port) bool { return !p.pfc }) {
		qos("pfc no-pfc rx disable")
		qos("pfc no-pfc switch-priority %d", f.RoCE.Priority)
		qos("pfc no-pfc tx disable")
	}
	qos("roce mode lossless")
	qos("roce state enabled")
	if f.Profile == design.SpectrumX {
		t.line("nv set router adaptive-routing state enabled")
	}
}

// roceCounters returns the tree that `nv show interface PORT qos roce counters` prints, without its gauges.
func roceCounters(t *tally) object {
	return object{
		"rx-stats": object{
			"rx-non-roce-stats": object{
				"no-buffer-discard": t.count(rxDrops.of(lossy)),
				"non-roce-bytes":    t.count(rxBytes.of(lossy)) + t.count(rxBytes.of(notice)),
				"non-roce-packets":  t.count(rxPackets.of(lossy)) + t.count(rxPackets.of(notice)),
			},
			"rx-pfc-stats": object{"pause-duration": t.count(rxPauseMicros), "pause-packets": t.count(rxPauses)},
			"rx-roce-stats": object{
				"no-buffer-discard": t.count(rxDrops.of(data)), "roce-bytes": t.count(rxBytes.of(data)), "roce-packets": t.count(rxPackets.of(data)),
			},
		},
		"tx-stats": object{
			"tx-cnp-stats": object{"cnp-bytes": t.count(txBytes.of(notice)), "cnp-packets": t.count(txPackets.of(notice)), "unicast-no-buffer-discard": 0},
			"tx-ecn-stats": object{"ecn-marked-packets": t.total(txMarks)},
			"tx-pfc-stats": object{"pause-duration": t.count(txPauseMicros), "pause-packets": t.count(txPauses)},
			"tx-roce-stats": object{
				"roce-bytes": t.count(txBytes.of(data)), "roce-packets": t.count(txPackets.of(data)), "unicast-no-buffer-discard": t.count(txDrops.of(data)),
			},
		},
	}
}

// cumulusDrops writes What Just Happened, if it has anything to show. Its buffer channel is off, as by default.
func cumulusDrops(t *transcript, s *device) {
	rows := [][]string{{"#", "dPort", "Drop group", "IP Proto", "Drop reason - Recommended action", "Severity", "sPort", "Timestamp"}}
	for _, p := range s.ports {
		if p.rise[tooBig] > 0 {
			rows = append(rows, []string{
				strconv.Itoa(len(rows)), "N/A", "L3", "UDP", "Packet size is larger than MTU - Validate the MTU configuration",
				"Warn", p.name, sampleTime(1).Format("06/01/02 15:04:05.000"),
			})
		}
	}
	if len(rows) > 1 {
		t.typed("nv show system wjh packet-buffer")
		t.table(rows)
	}
}
