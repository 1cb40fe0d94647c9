package counter

// sonic holds SONiC's counters, each named by its show command, its queue or priority, and its column or JSON key.
var sonic = []Def{
	{Name: "sonic.rx_ok", Role: RxPackets, Meaning: "Packets that reached the port."},
	{Name: "sonic.tx_ok", Role: TxPackets, Meaning: "Packets that left the port."},
	{Name: "sonic.rx_err", Meaning: "Frames that arrived with an error of any kind."},
	{Name: "sonic.tx_err", Meaning: "Frames that an error kept from being sent."},
	{Name: "sonic.rx_drp", Meaning: "Packets dropped on receipt for any reason, most often one that is not congestion."},
	{Name: "sonic.tx_drp", Meaning: "Packets dropped on the way out, for any reason."},

	{Name: "sonic.fec_corr", Meaning: "Codewords that FEC repaired. A steady rise is normal on fast links."},
	{Name: "sonic.fec_uncorr", Role: SymbolErrors, Meaning: "Codewords that FEC could not repair. Each damages the frames that it carries."},
	{Name: "sonic.flap.count", Meaning: "Times that the link went up or down."},
	{Name: "sonic.flap.downs", Role: LinkDowns, Meaning: "Those of flap.count that took the link down."},

	{Name: "sonic.pfc.{N}.rx", Role: RxPauses, Meaning: "PFC frames received for this priority."},
	{Name: "sonic.pfc.{N}.tx", Role: TxPauses, Meaning: "PFC frames sent for this priority."},
	{Name: "sonic.pg.{N}.drops", Meaning: "Packets that this priority group, whose number is not a priority, had no room for."},
	{Name: "sonic.pg.all-drops", Role: RxDiscards, Meaning: "The sum of the drops of all priority groups."},

	{Name: "sonic.queue.{N}.totalpacket", Role: QueuePackets, Meaning: "Packets sent from this unicast queue."},
	{Name: "sonic.queue.{N}.totalbytes", Role: QueueBytes, Meaning: "Bytes sent from this unicast queue."},
	{Name: "sonic.queue.{N}.droppacket", Role: QueueDrops, Meaning: "Packets that this unicast queue dropped."},
	{Name: "sonic.queue.{N}.dropbytes", Meaning: "Bytes that this unicast queue dropped."},
	{Name: "sonic.queue.{N}.wreddroppacket", Meaning: "Packets that WRED dropped from this queue, which droppacket may count too."},
	{Name: "sonic.queue.{N}.wreddropbytes", Meaning: "Bytes that WRED dropped from this queue."},
	{Name: "sonic.queue.{N}.ecnmarkedpacket", Role: QueueMarks, Meaning: "Packets that this queue marked."},
	{Name: "sonic.queue.{N}.ecnmarkedbytes", Meaning: "Bytes of the packets that this queue marked."},

	{Name: "sonic.pfcwd.{N}.detected", Role: WatchdogEvents, Meaning: "Times that the watchdog found this queue stuck."},
	{Name: "sonic.pfcwd.{N}.restored", Meaning: "Times that the watchdog gave this queue back to PFC."},
	{Name: "sonic.pfcwd.{N}.tx_ok", Meaning: "Packets that this queue sent while the watchdog held it."},
	{Name: "sonic.pfcwd.{N}.tx_drop", Meaning: "Packets that the watchdog dropped from this queue."},
	{Name: "sonic.pfcwd.{N}.rx_ok", Meaning: "Packets received at this priority while the watchdog held its queue."},
	{Name: "sonic.pfcwd.{N}.rx_drop", Meaning: "Packets that the watchdog dropped on receipt at this priority."},
}
