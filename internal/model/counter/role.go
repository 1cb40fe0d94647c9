// Package counter gives native counter names their vendor-neutral meaning, and computes rises.
package counter

// Role is what a counter counts, whatever its vendor calls it. The text is the stem of its metric name.
type Role string

// Roles of an RDMA port.
const (
	RDMATxBytes      Role = "rdma_transmit_bytes"
	RDMARxBytes      Role = "rdma_receive_bytes"
	RDMATxPackets    Role = "rdma_transmit_packets"
	RDMARxPackets    Role = "rdma_receive_packets"
	SequenceGaps     Role = "sequence_gaps"      // the receiver saw a packet missing
	NAKs             Role = "sequence_naks"      // the sender was told of a gap
	Timeouts         Role = "ack_timeouts"       // the sender heard nothing
	Retransmits      Role = "retransmits"        // the sender sent again, for either reason
	RetriesExceeded  Role = "retries_exceeded"   // a queue pair gave up
	Duplicates       Role = "duplicates"         // the receiver saw a repeat
	NotReady         Role = "receiver_not_ready" // the application posted no buffer
	CompletionErrors Role = "completion_errors"
	ICRCErrors       Role = "icrc_errors"
	MarksSeen        Role = "ecn_marks_received"
	CNPsSent         Role = "cnps_sent"
	CNPsHandled      Role = "cnps_handled"
	CNPsIgnored      Role = "cnps_ignored"
)

// Roles of a physical port. Each may be counted for the whole port, or by priority.
const (
	TxBytes        Role = "transmit_bytes"
	RxBytes        Role = "receive_bytes"
	TxPackets      Role = "transmit_packets"
	RxPackets      Role = "receive_packets"
	TxPauses       Role = "pause_frames_sent"
	RxPauses       Role = "pause_frames_received"
	TxPauseTime    Role = "pause_sent_microseconds"
	RxPauseTime    Role = "pause_received_microseconds"
	TxGlobalPauses Role = "global_pause_frames_sent"
	RxGlobalPauses Role = "global_pause_frames_received"
	RxDiscards     Role = "receive_discards" // for lack of buffer
	TxDiscards     Role = "transmit_discards"
	Oversize       Role = "oversize_frames"
	CRCErrors      Role = "crc_errors"
	SymbolErrors   Role = "symbol_errors" // that FEC could not repair
	CorrectedBits  Role = "fec_corrected_bits"
	LinkDowns      Role = "link_down_events"
	StormWarnings  Role = "pause_storm_warnings" // this port stalled, and kept pausing its peer
	StormErrors    Role = "pause_storm_errors"   // it stalled for so long that it stopped pausing
	PCIStalls      Role = "pci_stall_seconds"
)

// Roles of a switch port that are counted by egress queue, or for the whole port.
const (
	QueueBytes     Role = "queue_transmit_bytes"
	QueuePackets   Role = "queue_transmit_packets"
	QueueDrops     Role = "queue_drops"
	QueueMarks     Role = "queue_ecn_marks"
	WatchdogEvents Role = "pfc_watchdog_events"
)
