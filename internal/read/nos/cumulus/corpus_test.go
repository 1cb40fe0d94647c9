package cumulus

import (
	"testing"

	"rocectl/internal/model/counter"
	"rocectl/internal/testkit/nostest"
)

const (
	profileRoCE = "priority 3 queue 3 lossless true ecn 150KB/1500KB/100%"
	profileCNP  = "priority 6 queue 6 lossless false ecn unset strict"
)

var equal = nostest.Equal

func watchdog(s nostest.Switch, port string) string {
	return nostest.Show(s.At(port).Wire.QoS.Watchdog)
}

func TestSampleYAML(t *testing.T) {
	s := nostest.Sample(t, System, "01-era-core-5.13.yaml")
	equal(t, s.Hostname.Value, "core-01", s.Release.Value, "5.13.0", s.Buffer.Lossless.Value, "90%", s.Buffer.Pools["default-lossy"].Value, "10%",
		s.Treats("swp4s0", 26), profileRoCE, s.Treats("bond1s0", 26), profileRoCE, s.Treats("swp51s1", 48), profileCNP,
		watchdog(s, "swp4s0"), true, watchdog(s, "swp27s1"), true, watchdog(s, "swp28s0"), false, watchdog(s, "swp51s1"), false,
		s.At("swp1s0").Wire.Master.Value, "bond1s0", s.At("swp28s0").Wire.Description.Value, "ISL to other core switch",
		s.Port("swp4") == nil, true, s.Port("swp56") == nil, true, s.Port("eth0") == nil, true)
}

func TestSampleCommands(t *testing.T) {
	s := nostest.Sample(t, System, "02-era-core-commands.txt")
	equal(t, s.Treats("swp6s0", 26), profileRoCE, s.Buffer.Lossless.Value, "90%", s.At("swp6s0").MTU().Value, 9216,
		s.At("swp6s0").MTU().Origin.Basis, "default", watchdog(s, "swp6s0"), true, watchdog(s, "swp25s1"), true, watchdog(s, "swp28s0"), false)
}

func TestSampleAdaptiveRouting(t *testing.T) {
	s := nostest.Sample(t, System, "03-sn5610-spine-adaptive-routing.yaml")
	for port, want := range map[string]bool{"swp1s0": true, "swp2": true, "swp3": true, "swp4": true, "swp5": false} {
		equal(t, nostest.Show(s.At(port).Wire.QoS.AdaptiveRouting), want, s.Treats(port, 26), profileRoCE)
	}
	port := s.At("swp2").Wire
	equal(t, watchdog(s, "swp64"), true, port.QoS.PauseAt.Value, "75KB", port.QoS.Headroom.Value, "288KB", port.Addresses.Value, "[172.30.128.2/31]")
}

func TestSampleProfiles(t *testing.T) {
	for file, pool := range map[string]string{"04-rest-qos-roce-sn2201.json": "90%", "06-show-qos-roce.txt": "50%"} {
		s := nostest.Sample(t, System, file)
		equal(t, s.Treats("*", 24), profileRoCE, s.Treats("*", 31), profileRoCE, s.Treats("*", 48), profileCNP, s.Buffer.Lossless.Value, pool,
			s.Treats("*", 8), "priority 1 queue 0 lossless false ecn 150KB/1500KB/100%", watchdog(s, "*"), "?")
	}
	equal(t, nostest.Sample(t, System, "04-rest-qos-roce-sn2201.json").At("*").Wire.CableMetres.Value, 100)
	s := nostest.Sample(t, System, "07-show-interface-qos-roce-status.txt")
	equal(t, s.Treats("swp16", 26), "priority 3 queue 3 lossless true ecn 153KiB/1500KB/100%", s.Treats("swp16", 48), profileCNP,
		s.Treats("swp16", 24), "priority ?", s.At("swp16").Wire.QoS.Schedule[3].Value.Weight, 50)
}

func TestSampleCounters(t *testing.T) {
	r := counter.Read(nostest.Sample(t, System, "05-rest-interface-counters-sn5610.json").At("switch"))
	equal(t, r.TotalAt(counter.QueuePackets, 7).N, 9849, r.Total(counter.RxDiscards).Known, true, r.Total(counter.RxDiscards).N, 0,
		r.Total(counter.CRCErrors).Known, true, r.TotalAt(counter.RxPauses, 3).Known, true, r.Total(counter.RxPauses).N, 0,
		nostest.Sample(t, System, "05-rest-interface-counters-sn5610.json").Counter("switch", "nvue.in-drops"), 14)

	r = counter.Read(nostest.Sample(t, System, "08-show-interface-qos-roce-counters.txt").At("swp16"))
	equal(t, int64(r.Total(counter.QueueMarks).N), 693777677344, int64(r.Total(counter.QueueDrops).N), 663060754115, r.Total(counter.RxDiscards).N, 55)

	r = counter.Read(nostest.Sample(t, System, "09-show-interface-counters-qos.txt").At("swp1"))
	for _, role := range []counter.Role{counter.RxDiscards, counter.QueueDrops, counter.TxPauses, counter.QueueMarks} {
		equal(t, r.Total(role).Known, true, r.Total(role).N, 0)
	}
	equal(t, r.TotalAt(counter.QueueMarks, 3).Known, false)
}

func TestSampleWatchdog(t *testing.T) {
	s := nostest.Sample(t, System, "10-show-interface-pfc-watchdog.txt")
	stormed, r := s.At("swp1").Wire.QoS.Stormed, counter.Read(s.At("swp1"))
	equal(t, watchdog(s, "swp1"), true, nostest.Show(stormed[1]), false, stormed[2].Value, true, stormed[7].Value, true,
		r.TotalAt(counter.WatchdogEvents, 1).N, 3, r.TotalAt(counter.WatchdogEvents, 2).N, 2, r.TotalAt(counter.WatchdogEvents, 7).N, 3)
}

func TestSampleDropsAndNeighbours(t *testing.T) {
	drops := nostest.Sample(t, System, "11-show-wjh-packet-buffer.txt").Drops
	if len(drops) != 4 {
		t.Fatalf("%d drops, want 4", len(drops))
	}
	equal(t, drops[0].Port, "swp17", drops[3].Port, "swp20", drops[0].Class, "physical", drops[0].Reason, "Generic L1 event",
		drops[0].Severity, "Warn", drops[0].Egress, "", drops[0].Time.Format("2006-01-02 15:04:05.000"), "2022-11-03 01:00:35.458",
		nostest.Sample(t, System, "12-lldp-4.3-net-show.json").At("swp1").Neighbor().Value, "leaf01:swp2")
}
