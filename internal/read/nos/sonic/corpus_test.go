package sonic

import (
	"testing"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/testkit/nostest"
)

var equal = nostest.Equal

func qos(s nostest.Switch, port string) *fabric.QoS { return &s.At(port).Wire.QoS }

func TestSampleDevice(t *testing.T) {
	s := nostest.Sample(t, System, "01-config-db-s6000.json")
	q := qos(s, "Ethernet4")
	equal(t, s.Hostname.Value, "str-s6000-acs-14", s.Model.Value, "Force10-S6000", len(s.Ports()), 32+4, q.PFC.Value, "3,4",
		s.Treats("Ethernet4", 26), "priority 1 queue 1 lossless false ecn unset",
		s.Treats("Ethernet4", 48), "priority 6 queue 6 lossless false ecn unset",
		s.Treats("Ethernet4", 3), "priority 3 queue 3 lossless true ecn 1MiB/2MiB/5%",
		s.Treats("Ethernet0", 3), "priority 0 queue 0 lossless false ecn unset", qos(s, "Ethernet0").PFC.Origin.Basis, "default",
		q.Watchdog.Value, true, q.WatchdogAction.Value, "drop", q.WatchdogMillis.Value, 200, s.At("Ethernet4").MTU().Value, 9100,
		s.At("Ethernet112").Wire.Master.Value, "PortChannel0001", s.At("Ethernet112").Wire.Routed.Value, true,
		nostest.Show(s.At("Ethernet4").Wire.Routed), false, nostest.Show(s.At("Ethernet0").Wire.Enabled), false)
}

func TestSampleBracketReferences(t *testing.T) {
	s := nostest.Sample(t, System, "02-config-db-bracket-refs.json")
	equal(t, qos(s, "Ethernet4").PFC.Value, "3,4", s.Treats("Ethernet4", 26), "priority 1 queue 1 lossless false ecn unset",
		s.Treats("Ethernet4", 4), "priority 4 queue 4 lossless true ecn 1MiB/2MiB/5%", nostest.Show(qos(s, "Ethernet4").Watchdog), false)
}

func TestSampleFragments(t *testing.T) {
	s := nostest.Sample(t, System, "03-qos-sn4600c.json")
	equal(t, qos(s, "Ethernet0").DSCP.Origin.Text, "DSCP_TO_TC_MAP|AZURE_UPLINK", qos(s, "Ethernet0").PFC.Value, "3,4",
		s.Treats("Ethernet0", 26), "priority 1 queue 1 lossless false ecn unset",
		s.Treats("Ethernet0", 48), "priority 7 queue 7 lossless false ecn unset",
		s.Treats("Ethernet0", 3), "priority 3 queue 3 lossless true ecn 2MB/10MB/5%",
		s.Port("global") == nil, true, nostest.Show(qos(s, "Ethernet0").Watchdog), "?", nostest.Show(s.At("Ethernet0").MTU()), "?")

	s = nostest.Sample(t, System, "04-qos-7060x6.json")
	equal(t, qos(s, "Ethernet0").PFC.Value, "3,4", s.Treats("Ethernet0", 26), "priority 0 queue 0 lossless false ecn unset",
		s.Treats("Ethernet0", 48), "priority 0 queue 0 lossless false ecn unset", qos(s, "Ethernet0").ECN[3].Value, "128KiB/256KiB/5%")

	s = nostest.Sample(t, System, "05-buffers-sn4600c-t1.json")
	equal(t, s.Buffer.Lossless.Value.Amount, 44130304, int(s.Buffer.SharedHeadroom.Value), 8790016,
		s.At("Ethernet0").Wire.CableMetres.Value, 300, nostest.Show(qos(s, "Ethernet0").Headroom), "?")
}

func TestSampleHeadroomsAreThoseCalculated(t *testing.T) {
	rows := nostest.Sample(t, System, "06-pg-profile-lookup-sn5600.ini").Buffer.Headrooms
	equal(t, len(rows), 24, int(rows["400G/5m"].Value), 231424, int(rows["800G/300m"].Value), 1150976)
	for _, gbps := range []roce.Speed{10, 25, 40, 50, 100, 200, 400, 800} {
		for _, metres := range []int{5, 40, 300} {
			xoff, ok := roce.Headroom("spectrum-4", gbps*roce.Gbps, metres, maxMTU)
			equal(t, ok, true, int(xoff), int(rows[fabric.HeadroomKey(gbps*roce.Gbps, metres)].Value))
		}
	}
}

func TestSampleCounters(t *testing.T) {
	r := counter.Read(nostest.Sample(t, System, "07-show-pfc-counters.txt").At("Ethernet0"))
	equal(t, r.TotalAt(counter.RxPauses, 3).N, 203, r.TotalAt(counter.TxPauses, 3).N, 213, r.TotalAt(counter.RxPauses, 0).N, 1200)

	s := nostest.Sample(t, System, "10-show-queue-counters.json")
	r = counter.Read(s.At("Ethernet8"))
	equal(t, r.TotalAt(counter.QueuePackets, 3).N, 11, r.TotalAt(counter.QueueDrops, 3).N, 63, s.Counter("Ethernet8", "sonic.queue.20.totalpacket"), "?")

	s = nostest.Sample(t, System, "11-show-queue-wredcounters.txt")
	r = counter.Read(s.At("Ethernet8"))
	equal(t, s.Counter("Ethernet8", "sonic.queue.3.wreddroppacket"), 11, r.TotalAt(counter.QueueMarks, 3).N, 63,
		r.TotalAt(counter.QueueMarks, 0).Known, true, r.TotalAt(counter.QueueMarks, 0).N, 0)
}

func TestSampleWatchdog(t *testing.T) {
	s := nostest.Sample(t, System, "08-show-pfcwd-stats.txt")
	equal(t, qos(s, "Ethernet0").Stormed[3].Value, true, nostest.Show(qos(s, "Ethernet4").Stormed[3]), false, qos(s, "Ethernet8").Stormed[4].Value, true,
		counter.Read(s.At("Ethernet8")).TotalAt(counter.WatchdogEvents, 4).N, 3, s.Counter("Ethernet8", "sonic.pfcwd.4.restored"), 2,
		s.Counter("Ethernet0", "sonic.pfcwd.3.detected"), 1, s.Counter("Ethernet4", "sonic.pfcwd.3.restored"), 2)
	q := qos(nostest.Sample(t, System, "09-show-pfcwd-config.txt"), "Ethernet0")
	equal(t, q.Watchdog.Value, true, q.WatchdogAction.Value, "drop", q.WatchdogMillis.Value, 600)
}

func TestSampleNeighbours(t *testing.T) {
	s := nostest.Sample(t, System, "12-show-lldp-table.txt")
	equal(t, s.At("Ethernet112").Neighbor().Value, "T1-1:hundredGigE1/2", s.At("Ethernet116").Neighbor().Value, "T1-2:hundredGigE1/2", len(s.Ports()), 2)
}
