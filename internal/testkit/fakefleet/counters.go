package fakefleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"rocectl/internal/model/roce"
)

// stat is one line of a NIC's counters.
type stat struct {
	name  string
	value uint64
}

// The words that ethtool's output is searched for. Its thousands of lines on software queues say nothing of RDMA.
var (
	fullSearch  = []string{"prio", "_phy", "vport_rdma", "pause", "pci_stalled"}
	briefSearch = []string{"prio0_bytes", "prio%d_bytes", "prio%d_pause", "rdma_unicast_bytes", "rx_discards", "crc", "corrected", "link_down"}
)

func (s *session) counters(sample int) {
	search := fullSearch
	if s.Brief {
		search = strings.Split(strings.ReplaceAll(strings.Join(briefSearch, "|"), "%d", fmt.Sprint(int(s.RoCE.Priority))), "|")
	}
	for _, p := range s.host.ports {
		s.typed("ethtool -S %s | grep -E '%s'", p.netdev(), strings.Join(search, "|"))
		for _, c := range s.ethtoolStats(p, p.reading(sample)) {
			if slices.ContainsFunc(search, func(word string) bool { return strings.Contains(c.name, word) }) {
				s.line("     %s: %d", c.name, c.value)
			}
		}
	}
	if s.Brief {
		for _, p := range s.host.ports {
			s.typed("rdma statistic show link %s/1", p.name)
			fmt.Fprintf(s, "link %s/1 ", p.name)
			for _, c := range hwCounters(p.reading(sample)) {
				fmt.Fprintf(s, "%s %d ", c.name, c.value)
			}
			s.line("")
		}
		return
	}
	s.typed("grep . %s/ports/1/hw_counters/*", s.sysfs())
	for _, p := range s.host.ports {
		files := append(hwCounters(p.reading(sample)), stat{"lifespan", 10})
		slices.SortFunc(files, func(a, b stat) int { return cmp.Compare(a.name, b.name) })
		for _, c := range files {
			s.line("/sys/class/infiniband/%s/ports/1/hw_counters/%s:%d", p.name, c.name, c.value)
		}
	}
}

// hwCounters lists mlx5's RDMA counters in the driver's order.
func hwCounters(t *tally) []stat {
	narrow := func(m metric) uint64 { return t.count(m) & math.MaxUint32 }
	return []stat{
		{"rx_write_requests", narrow(writes)}, {"rx_read_requests", 0}, {"rx_atomic_requests", 0}, {"out_of_buffer", 0},
		{"out_of_sequence", narrow(gaps)}, {"duplicate_request", narrow(duplicates)}, {"rnr_nak_retry_err", 0},
		{"packet_seq_err", narrow(naks)}, {"implied_nak_seq_err", 0}, {"local_ack_timeout_err", narrow(timeouts)},
		{"resp_local_length_error", 0}, {"resp_cqe_error", 0}, {"req_cqe_error", 0}, {"req_remote_invalid_request", 0},
		{"req_remote_access_errors", 0}, {"resp_remote_access_errors", 0}, {"resp_cqe_flush_error", 0}, {"req_cqe_flush_error", 0},
		{"roce_adp_retrans", narrow(retransmits)}, {"roce_adp_retrans_to", 0},
		{"roce_slow_restart", 0}, {"roce_slow_restart_cnps", 0}, {"roce_slow_restart_trans", 0},
		{"rp_cnp_ignored", 0}, {"rp_cnp_handled", t.count(cnpsHandled)},
		{"np_ecn_marked_roce_packets", t.count(marksSeen)}, {"np_cnp_sent", t.count(cnpsSent)}, {"rx_icrc_encapsulated", 0},
	}
}

// ethtoolStats lists mlx5's port counters in the driver's order.
func (f *Fleet) ethtoolStats(p *port, t *tally) []stat {
	const pauseBytes, fcsBytes = 64, 4
	txFrames, rxFrames := t.total(txPackets), t.total(rxPackets)
	stats := []stat{
		{"link_down_events_phy", t.count(linkDowns)},
		{"rx_vport_rdma_unicast_packets", rxFrames}, {"rx_vport_rdma_unicast_bytes", t.total(rxBytes) - fcsBytes*rxFrames},
		{"tx_vport_rdma_unicast_packets", txFrames}, {"tx_vport_rdma_unicast_bytes", t.total(txBytes) - fcsBytes*txFrames},
		{"rx_vport_rdma_multicast_packets", 0}, {"rx_vport_rdma_multicast_bytes", 0},
		{"tx_vport_rdma_multicast_packets", 0}, {"tx_vport_rdma_multicast_bytes", 0},
		{"tx_packets_phy", txFrames + t.count(txPauses)}, {"rx_packets_phy", rxFrames + t.count(rxPauses)},
		{"rx_crc_errors_phy", t.count(crcErrors)},
		{"tx_bytes_phy", t.total(txBytes) + pauseBytes*t.count(txPauses)}, {"rx_bytes_phy", t.total(rxBytes) + pauseBytes*t.count(rxPauses)},
		{"tx_multicast_phy", 0}, {"tx_broadcast_phy", 0}, {"rx_multicast_phy", 0}, {"rx_broadcast_phy", 0},
		{"rx_in_range_len_errors_phy", 0}, {"rx_out_of_range_len_phy", 0}, {"rx_oversize_pkts_phy", t.count(tooBig)},
		{"rx_symbol_err_phy", t.count(crcErrors)},
		{"tx_mac_control_phy", t.count(txPauses)}, {"rx_mac_control_phy", t.count(rxPauses)}, {"rx_unsupported_op_phy", 0},
		{"rx_pause_ctrl_phy", t.count(rxPauses)}, {"tx_pause_ctrl_phy", t.count(txPauses)},
		{"rx_discards_phy", t.total(rxDrops)}, {"tx_discards_phy", 0}, {"tx_errors_phy", 0},
		{"rx_undersize_pkts_phy", 0}, {"rx_fragments_phy", 0}, {"rx_jabbers_phy", 0},
		{"rx_pcs_symbol_err_phy", t.count(symbolErrors)}, {"rx_corrected_bits_phy", t.count(repairedBits)}, {"rx_buffer_passed_thres_phy", 0},
		{"outbound_pci_stalled_rd", 0}, {"outbound_pci_stalled_wr", 0}, {"outbound_pci_stalled_rd_events", 0}, {"outbound_pci_stalled_wr_events", 0},
	}
	for priority := range roce.Priority(roce.Priorities) {
		c, used := f.classOf(priority)
		add := func(direction, name string, m metric) {
			line := stat{name: fmt.Sprintf("%s_prio%d_%s", direction, priority, name)}
			if used {
				line.value = t.count(m.of(c))
			}
			stats = append(stats, line)
		}
		add("rx", "bytes", rxBytes)
		add("rx", "packets", rxPackets)
		add("rx", "discards", rxDrops)
		add("tx", "bytes", txBytes)
		add("tx", "packets", txPackets)
	}
	if p.pfc || p.globalPause { // the driver lists only the kind of pause that is on
		kind, heeded := fmt.Sprintf("prio%d", f.RoCE.Priority), t.count(rxPauses)
		if p.globalPause {
			kind = "global"
		}
		if t[rxPauseMicros] == 0 {
			heeded = 0
		}
		stats = append(stats,
			stat{"rx_" + kind + "_pause", heeded}, stat{"rx_" + kind + "_pause_duration", t.count(rxPauseMicros)},
			stat{"tx_" + kind + "_pause", t.count(txPauses)}, stat{"tx_" + kind + "_pause_duration", t.count(txPauseMicros)},
			stat{"rx_" + kind + "_pause_transition", heeded / 2})
	}
	return append(stats, stat{"tx_pause_storm_warning_events", t.count(stormWarnings)}, stat{"tx_pause_storm_error_events", 0})
}
