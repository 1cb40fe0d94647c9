package counter

// ionic holds the counters of AMD Pensando NICs, whose firmware chooses the names, misspellings included.
var ionic = []Def{
	{Name: "rx_rdma_ecn_pkts", Role: MarksSeen, Meaning: "Packets that arrived with an ECN mark."},
	{Name: "tx_rdma_cnp_pkts", Role: CNPsSent, Meaning: "CNPs sent."},
	{Name: "rx_rdma_cnp_pkts", Role: CNPsHandled, Meaning: "CNPs received."},
	{Name: "tx_rdma_ack_timeout", Role: Timeouts, Meaning: "This sender's timer ran out with no acknowledgement."},
	{Name: "tx_rdma_retx_pkts", Role: Retransmits, Meaning: "Packets sent again."},
	{Name: "req_rx_pkt_seq_err", Role: NAKs, Meaning: "This sender was told of a sequence gap."},
	{Name: "req_rx_impl_nak_seq_err", Role: NAKs, Meaning: "An acknowledgement skipped a read response."},
	{Name: "resp_rx_outouf_seq", Role: SequenceGaps, Meaning: "This receiver saw a gap in sequence numbers."},
	{Name: "resp_rx_dup_request", Role: Duplicates, Meaning: "Requests received twice."},
	{Name: "req_tx_retry_excd_err", Role: RetriesExceeded, Meaning: "A queue pair used up its retries."},
	{Name: "tx_rdma_ucast_bytes", Role: RDMATxBytes, Meaning: "RDMA bytes sent."},
	{Name: "rx_rdma_ucast_bytes", Role: RDMARxBytes, Meaning: "RDMA bytes received."},
	{Name: "tx_rdma_ucast_pkts", Role: RDMATxPackets, Meaning: "RDMA packets sent."},
	{Name: "rx_rdma_ucast_pkts", Role: RDMARxPackets, Meaning: "RDMA packets received."},

	{Name: "octets_tx_ok", Role: TxBytes, Meaning: "Bytes that left the port."},
	{Name: "octets_rx_ok", Role: RxBytes, Meaning: "Bytes that reached the port."},
	{Name: "frames_tx_pri_{N}", Role: TxPackets, Meaning: "Frames sent in this priority."},
	{Name: "frames_rx_pri_{N}", Role: RxPackets, Meaning: "Frames received in this priority."},
	{Name: "frames_tx_pripause", Role: TxPauses, Meaning: "PFC frames sent."},
	{Name: "frames_rx_pripause", Role: RxPauses, Meaning: "PFC frames received."},
	{Name: "tx_pripause_{N}_1us_count", Role: TxPauseTime, Meaning: "Microseconds for which this NIC paused the switch."},
	{Name: "rx_pripause_{N}_1us_count", Role: RxPauseTime, Meaning: "Microseconds for which this NIC was paused."},
	{Name: "frames_tx_pause", Role: TxGlobalPauses, Meaning: "802.3x pause frames sent."},
	{Name: "frames_rx_pause", Role: RxGlobalPauses, Meaning: "802.3x pause frames received."},
	{Name: "frames_rx_bad_fcs", Role: CRCErrors, Meaning: "Frames that arrived damaged."},
	{Name: "frames_rx_too_long", Role: Oversize, Meaning: "Frames larger than this port's MTU."},
	{Name: "frames_rx_dropped", Role: RxDiscards, Meaning: "Frames that the port dropped on receipt."},
}
