package mirror

import (
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// portRun is a port and what a run did to it.
type portRun struct {
	*port
	own, far *engine.PortReport // far is nil without a cable
	elapsed  engine.Time
}

// block builds a sample. A counter wraps at its real width.
type block struct{ fabric.Counters }

func (b *block) put(name string, value int64) {
	n := uint64(value)
	if def, _, _ := counter.Lookup(name); def.Bits > 0 {
		n &= 1<<def.Bits - 1
	}
	b.Add(name, n)
}

func numbered(name string, n roce.Priority) string {
	return strings.Replace(name, counter.Each, strconv.Itoa(int(n)), 1)
}

func micros(t engine.Time) int64 { return int64(t / engine.Microsecond) }

func (r portRun) linkDowns() int64 {
	if r.peer != nil {
		if o := r.link().Outage; o.For > 0 && o.At < r.elapsed {
			return 1
		}
	}
	return 0
}

// roce returns the traffic that a NIC sent and received, less what was not RoCE.
func (r portRun) roce() (tx, rx engine.Volume) {
	sum := r.own.Priorities.Sum()
	tx = engine.Volume{Packets: sum.TxPackets - r.own.Cross.Packets, Bytes: sum.TxBytes - r.own.Cross.Bytes}
	if r.far != nil { // cross traffic is counted as it leaves the switch, and a little of it may not have arrived
		rx = engine.Volume{Packets: max(sum.RxPackets-r.far.Cross.Packets, 0), Bytes: max(sum.RxBytes-r.far.Cross.Bytes, 0)}
	}
	return tx, rx
}

// rdmaCounters are those of the port's hw_counters and counters folders.
func (r portRun) rdmaCounters() fabric.Counters {
	var b block
	nic := *r.own.NIC
	if r.Wire.QoS.AdaptiveRouting.Value { // it counts each packet that it placed early
		nic.SequenceGaps = nic.OutOfOrder
	}
	if r.Wire.Congestion.Programmable.Value && r.node.CCDaemon.Value && r.Wire.Congestion.React[r.node.priority].Value {
		nic.CNPsHandled, nic.CNPsIgnored = nic.CNPsIgnored, 0 // the real algorithm takes them, though its stand-in has no use for them
	}
	tx, rx := r.roce()
	b.put("port_xmit_data", tx.Bytes/4)
	b.put("port_rcv_data", rx.Bytes/4)
	b.put("port_xmit_packets", tx.Packets)
	b.put("port_rcv_packets", rx.Packets)
	b.put("link_downed", r.linkDowns())
	b.put("out_of_sequence", nic.SequenceGaps)
	b.put("packet_seq_err", nic.NAKsReceived)
	b.put("duplicate_request", nic.Duplicates)
	b.put("local_ack_timeout_err", nic.Timeouts-nic.EarlyTimeouts)
	b.put("roce_adp_retrans", nic.EarlyTimeouts)
	b.put("req_transport_retries_exceeded", nic.RetriesExceeded)
	b.put("req_cqe_error", nic.RetriesExceeded)
	b.put("np_ecn_marked_roce_packets", nic.MarkedPackets)
	b.put("np_cnp_sent", nic.CNPsSent)
	b.put("rp_cnp_handled", nic.CNPsHandled)
	b.put("rp_cnp_ignored", nic.CNPsIgnored)
	return b.Counters
}

// ethtoolCounters are those of ethtool -S, which lists pauses only for the priorities that have PFC.
func (r portRun) ethtoolCounters() fabric.Counters {
	var b block
	discards := func(c engine.PriorityCounters) int64 {
		return c.Drops[engine.DropReceiver] + c.Drops[engine.DropHeadroom]
	}
	sum := r.own.Priorities.Sum()
	tx, rx := r.roce()
	b.put("tx_vport_rdma_unicast_bytes", tx.Bytes)
	b.put("rx_vport_rdma_unicast_bytes", rx.Bytes)
	b.put("tx_vport_rdma_unicast_packets", tx.Packets)
	b.put("rx_vport_rdma_unicast_packets", rx.Packets)
	b.put("tx_bytes_phy", sum.TxBytes)
	b.put("rx_bytes_phy", sum.RxBytes)
	b.put("tx_packets_phy", sum.TxPackets)
	b.put("rx_packets_phy", sum.RxPackets)
	b.put("rx_crc_errors_phy", r.own.CRCErrors)
	b.put("rx_oversize_pkts_phy", sum.Drops[engine.DropMTU])
	b.put("rx_discards_phy", discards(sum))
	b.put("tx_pause_ctrl_phy", sum.TxPauses)
	b.put("rx_pause_ctrl_phy", sum.RxPauses)
	b.put("link_down_events_phy", r.linkDowns())
	for priority := range roce.Priority(roce.Priorities) {
		c := r.own.Priorities[priority]
		b.put(numbered("rx_prio{N}_bytes", priority), c.RxBytes)
		b.put(numbered("rx_prio{N}_packets", priority), c.RxPackets)
		b.put(numbered("rx_prio{N}_discards", priority), discards(c))
		b.put(numbered("tx_prio{N}_bytes", priority), c.TxBytes)
		b.put(numbered("tx_prio{N}_packets", priority), c.TxPackets)
	}
	pauses := func(name string, c engine.PriorityCounters) {
		b.put("rx_"+name, c.RxPauses)
		b.put("rx_"+name+"_duration", micros(c.RxPauseTime))
		b.put("tx_"+name, c.TxPauses)
		b.put("tx_"+name+"_duration", micros(c.TxPauseTime))
	}
	for priority := range r.Wire.QoS.PFC.Value.All() {
		pauses(numbered("prio{N}_pause", priority), r.own.Priorities[priority])
	}
	if r.globalPause() {
		pauses("global_pause", sum)
	}
	return b.Counters
}

// byPriority gives the value of each role that a switch can count by priority.
var byPriority = map[counter.Role]func(engine.PriorityCounters) int64{
	counter.TxBytes:     func(c engine.PriorityCounters) int64 { return c.TxBytes },
	counter.RxBytes:     func(c engine.PriorityCounters) int64 { return c.RxBytes },
	counter.TxPackets:   func(c engine.PriorityCounters) int64 { return c.TxPackets },
	counter.RxPackets:   func(c engine.PriorityCounters) int64 { return c.RxPackets },
	counter.TxPauses:    func(c engine.PriorityCounters) int64 { return c.TxPauses },
	counter.RxPauses:    func(c engine.PriorityCounters) int64 { return c.RxPauses },
	counter.TxPauseTime: func(c engine.PriorityCounters) int64 { return micros(c.TxPauseTime) },
	counter.RxPauseTime: func(c engine.PriorityCounters) int64 { return micros(c.RxPauseTime) },
	counter.RxDiscards:  func(c engine.PriorityCounters) int64 { return c.Drops[engine.DropHeadroom] },
	counter.TxDiscards:  func(c engine.PriorityCounters) int64 { return c.Drops[engine.DropTail] + c.Drops[engine.DropWatchdog] },
}

// byQueue does so for the roles that are counted by egress queue.
var byQueue = map[counter.Role]func(engine.PriorityCounters) int64{
	counter.QueueBytes:     byPriority[counter.TxBytes],
	counter.QueuePackets:   byPriority[counter.TxPackets],
	counter.QueueDrops:     byPriority[counter.TxDiscards],
	counter.QueueMarks:     func(c engine.PriorityCounters) int64 { return c.Marks },
	counter.WatchdogEvents: func(c engine.PriorityCounters) int64 { return c.WatchdogEvents },
}

// switchCounters gives the first counter of each role in the table of the switch's system, or else in Cumulus's.
func (r portRun) switchCounters() fabric.Counters {
	var b block
	done := map[counter.Role]bool{}
	for _, def := range switchTable(r.node.OS.Value).Counters {
		if done[def.Role] {
			continue
		}
		done[def.Role] = true
		if !strings.Contains(def.Name, counter.Each) {
			if value, counted := r.switchValue(def.Role, func(roce.Priority, roce.Queue) bool { return true }); counted {
				b.put(def.Name, value)
			}
			continue
		}
		for n := range roce.Priority(roce.Priorities) {
			value, counted := r.switchValue(def.Role, func(priority roce.Priority, queue roce.Queue) bool {
				if byQueue[def.Role] != nil {
					return queue == roce.Queue(n)
				}
				return priority == n
			})
			if counted {
				b.put(numbered(def.Name, n), value)
			}
		}
	}
	return b.Counters
}

func switchTable(os string) counter.Table {
	find := func(vendor string) int {
		return slices.IndexFunc(counter.Tables, func(t counter.Table) bool { return t.Vendor == vendor })
	}
	if i := find(os); i >= 0 {
		return counter.Tables[i]
	}
	return counter.Tables[find("cumulus")]
}

// switchValue adds up a role over the priorities that count. It reports false for a role that the twin lacks.
func (r portRun) switchValue(role counter.Role, counts func(roce.Priority, roce.Queue) bool) (sum int64, counted bool) {
	switch role {
	case counter.CRCErrors, counter.SymbolErrors: // SONiC counts only what FEC could not repair
		return r.own.CRCErrors, true
	case counter.LinkDowns:
		return r.linkDowns(), true
	case counter.Oversize:
		return r.oversize(), true
	}
	value := byPriority[role]
	if value == nil {
		value = byQueue[role]
	}
	for priority := range roce.Priority(roce.Priorities) {
		if value != nil && counts(priority, r.Wire.QoS.Queues[priority].Value) {
			sum += value(r.own.Priorities[priority])
		}
	}
	return sum, value != nil
}

// oversize is the frames that were too large as they arrived. The engine counts those too large to leave with them.
func (r portRun) oversize() int64 {
	if r.far == nil {
		return 0
	}
	own := r.own.Priorities.Sum()
	return min(own.Drops[engine.DropMTU], max(r.far.Priorities.Sum().TxPackets-own.RxPackets-r.own.CRCErrors, 0))
}
