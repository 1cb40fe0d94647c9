package counter

// eos holds the counters of Arista EOS, each named by its subject and its key in the JSON output.
var eos = []Def{
	{Name: "link.inOctets", Role: RxBytes, Meaning: "Bytes that reached the port."},
	{Name: "link.inUcastPkts", Role: RxPackets, Meaning: "Unicast packets that reached the port."},
	{Name: "link.packetsInput", Role: RxPackets, Meaning: "Packets that reached the port, as the text gives them."},
	{Name: "link.fcsErrors", Role: CRCErrors, Meaning: "Frames that arrived damaged."},
	{Name: "link.symbolErrors", Role: SymbolErrors, Meaning: "Frames that arrived with an invalid symbol."},
	{Name: "link.linkStatusChanges", Meaning: "Times that the link went up or down."},
	{Name: "link.downs", Role: LinkDowns, Meaning: "Those of linkStatusChanges that took the link down."},
	{Name: "pfc.rxFrames", Role: RxPauses, Meaning: "PFC frames received, for all priorities."},
	{Name: "pfc.txFrames", Role: TxPauses, Meaning: "PFC frames sent, for all priorities."},
	{Name: "txQueue{N}.markedPackets", Role: QueueMarks, Meaning: "Packets that this queue marked with ECN."},
	{Name: "txQueue{N}.stuckCount", Role: WatchdogEvents, Meaning: "Times that the watchdog found this queue stuck."},
	{Name: "txQueue{N}.recoveryCount", Meaning: "Times that the watchdog released this queue."},
	{Name: "ucast.TC{N}.enqueuedPackets", Role: QueuePackets, Meaning: "Unicast packets that this traffic class queued."},
	{Name: "ucast.TC{N}.enqueuedBytes", Role: QueueBytes, Meaning: "Unicast bytes that this traffic class queued."},
	{Name: "ucast.TC{N}.droppedPackets", Role: QueueDrops, Meaning: "Unicast packets that this traffic class dropped."},
	{Name: "voq.TC{N}.enqueuedPackets", Role: QueuePackets, Meaning: "Packets queued for this port at their port of entry."},
	{Name: "voq.TC{N}.enqueuedBytes", Role: QueueBytes, Meaning: "Bytes queued for this port at their port of entry."},
	{Name: "voq.TC{N}.droppedPackets", Role: QueueDrops, Meaning: "Packets for this port that were dropped at their port of entry."},
	{Name: "mcast.TC{N}.enqueuedPackets", Meaning: "Multicast packets queued. RoCE is unicast."},
	{Name: "mcast.TC{N}.enqueuedBytes", Meaning: "Multicast bytes queued. RoCE is unicast."},
	{Name: "mcast.TC{N}.droppedPackets", Meaning: "Multicast packets dropped. RoCE is unicast."},
}
