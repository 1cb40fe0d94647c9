package counter

// irdma holds the counters of Intel E810 NICs: irdma, then ice. They count neither gaps nor timeouts.
var irdma = []Def{
	{Name: "RxECNMrkd", Role: MarksSeen, Meaning: "Packets that arrived with an ECN mark."},
	{Name: "cnpSent", Role: CNPsSent, Bits: 32, Meaning: "CNPs sent."},
	{Name: "cnpHandled", Role: CNPsHandled, Bits: 32, Meaning: "CNPs that made this sender slow down."},
	{Name: "cnpIgnored", Role: CNPsIgnored, Bits: 24, Meaning: "CNPs that this sender ignored."},
	{Name: "ip4OutOctets", Role: RDMATxBytes, Meaning: "RDMA bytes sent over IPv4."},
	{Name: "ip4InOctets", Role: RDMARxBytes, Meaning: "RDMA bytes received over IPv4."},
	{Name: "ip6OutOctets", Role: RDMATxBytes, Meaning: "RDMA bytes sent over IPv6."},
	{Name: "ip6InOctets", Role: RDMARxBytes, Meaning: "RDMA bytes received over IPv6."},

	{Name: "tx_bytes.nic", Role: TxBytes, Meaning: "Bytes that left the port."},
	{Name: "rx_bytes.nic", Role: RxBytes, Meaning: "Bytes that reached the port."},
	{Name: "tx_priority_{N}_xoff.nic", Role: TxPauses, Meaning: "PFC frames sent for this priority."},
	{Name: "rx_priority_{N}_xoff.nic", Role: RxPauses, Meaning: "PFC frames received for this priority."},
	{Name: "link_xoff_tx.nic", Role: TxGlobalPauses, Meaning: "802.3x pause frames sent."},
	{Name: "link_xoff_rx.nic", Role: RxGlobalPauses, Meaning: "802.3x pause frames received."},
	{Name: "rx_crc_errors.nic", Role: CRCErrors, Meaning: "Frames that arrived damaged."},
	{Name: "rx_oversize.nic", Role: Oversize, Meaning: "Frames larger than this port's MTU."},
	{Name: "rx_dropped.nic", Role: RxDiscards, Meaning: "Frames that the port dropped on receipt."},
}
