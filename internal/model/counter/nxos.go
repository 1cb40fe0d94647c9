package counter

// nxos holds the counters of Cisco NX-OS. Those of a qos-group count unicast packets.
var nxos = []Def{
	{Name: "eth_inbytes", Role: RxBytes, Meaning: "Bytes that reached the port."},
	{Name: "eth_inpkts", Role: RxPackets, Meaning: "Packets that reached the port."},
	{Name: "eth_crc", Meaning: "Frames that arrived damaged, on this link or before it."},
	{Name: "eth_stomped_crc", Meaning: "Frames that a cut-through switch before this link had marked as damaged."},
	{Name: "eth_crc.unstomped", Role: CRCErrors, Meaning: "Frames that this link damaged: eth_crc less eth_stomped_crc, where the release counts that."},
	{Name: "FCS-Err", Role: CRCErrors, Meaning: "Frames that arrived damaged."},
	{Name: "eth_reset_cntr", Role: LinkDowns, Meaning: "Interface resets: one each time that the link comes up."},
	{Name: "RxPPP", Role: RxPauses, Meaning: "PFC frames received, for all priorities."},
	{Name: "TxPPP", Role: TxPauses, Meaning: "PFC frames sent, for all priorities."},
	{Name: "RxPPP.cos{N}", Role: RxPauses, Meaning: "PFC frames received for this priority."},
	{Name: "TxPPP.cos{N}", Role: TxPauses, Meaning: "PFC frames sent for this priority."},
	{Name: "qosgrp{N}.TxPkts", Role: QueuePackets, Meaning: "Packets that left this queue."},
	{Name: "qosgrp{N}.TxByts", Role: QueueBytes, Meaning: "Bytes that left this queue."},
	{Name: "qosgrp{N}.DropPkts", Role: QueueDrops, Meaning: "Packets that this queue dropped, early or when full."},
	{Name: "qosgrp{N}.WDDropPkts", Role: QueueDrops, Meaning: "Packets that this queue dropped under the watchdog or when full."},
	{Name: "qosgrp{N}.ECNPkts", Role: QueueMarks, Meaning: "Packets that this queue marked with ECN."},
	{Name: "qosgrp{N}.Shutdown", Role: WatchdogEvents, Meaning: "Times that the watchdog shut this queue."},
	{Name: "qosgrp{N}.Restored", Meaning: "Times that the watchdog reopened this queue."},
	{Name: "IngressMMUDropPkts", Role: RxDiscards, Meaning: "Packets dropped on entry for lack of buffer."},
	{Name: "IngressOverflowDropPkts", Role: RxDiscards, Meaning: "Packets that overflowed the port's input buffer."},
}
