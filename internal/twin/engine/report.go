package engine

import (
	"encoding/json"

	"rocectl/internal/model/roce"
)

// Outcome says why a run ended.
type Outcome string

// The outcomes.
const (
	Finished   Outcome = "finished" // the workload called Stop, though some of it may have failed
	Deadlocked Outcome = "deadlock"
	Stalled    Outcome = "stalled"
	TimedOut   Outcome = "time-limit"
)

// Report is the state of a network at the end of a run.
type Report struct {
	Outcome Outcome `json:"outcome"`
	Elapsed Time    `json:"elapsed_us"`
	Stats   Stats   `json:"stats"`
	// Waits is the cycle of a deadlock. If the run ended otherwise short of its work, it is the longest
	// chain of stopped ports that was last seen, if any.
	Waits          []Wait       `json:"waits,omitempty"`
	SampleInterval Time         `json:"sample_interval_us,omitempty"`
	Ports          []PortReport `json:"ports"` // in the network's order
}

// PortReport is what one port counted.
type PortReport struct {
	End
	Peer       End          `json:"neighbor,omitzero"`
	Up         bool         `json:"up"`
	Speed      roce.Speed   `json:"-"`
	Priorities Priorities   `json:"priorities,omitzero"`
	CRCErrors  int64        `json:"crc_errors,omitempty"`
	Cross      Volume       `json:"-"` // the cross traffic that it sent, on a link that has a NIC at either end
	PeakQueue  roce.Bytes   `json:"peak_queue_bytes,omitempty"`
	Paused     Time         `json:"paused_us,omitempty"` // stopped by pause or lack of credit, in any priority
	NIC        *NICCounters `json:"nic,omitempty"`       // nil on a switch
	Series     *Series      `json:"series,omitempty"`    // nil if the port was idle, or without Options.Samples
}

// MarshalJSON gives the speed in Gb/s.
func (p PortReport) MarshalJSON() ([]byte, error) {
	type fields PortReport
	return json.Marshal(struct {
		fields
		Speed float64 `json:"speed_gbps,omitempty"`
	}{fields(p), p.Speed.Gbps()})
}

// Port returns the report of the named port, or nil.
func (r *Report) Port(e End) *PortReport {
	for i := range r.Ports {
		if r.Ports[i].End == e {
			return &r.Ports[i]
		}
	}
	return nil
}

// MostPaused returns the first of the ports that were stopped for longest. The report must have a port.
func (r *Report) MostPaused() *PortReport {
	most := &r.Ports[0]
	for i := range r.Ports {
		if r.Ports[i].Paused > most.Paused {
			most = &r.Ports[i]
		}
	}
	return most
}

// PausedPercent is the share of the run for which a port was stopped.
func (r *Report) PausedPercent(p *PortReport) float64 {
	return 100 * float64(p.Paused) / float64(max(r.Elapsed, 1))
}

func (s *Sim) report() *Report {
	if sm := &s.sampler; sm.interval > 0 && s.now > Time(len(sm.rows))*sm.interval {
		s.recordRow()
	}
	r := &Report{Outcome: s.outcome, Elapsed: s.now, Stats: s.stats, SampleInterval: s.sampler.interval}
	r.Stats.InFlightBytes = s.payloadInFlight()
	r.Stats.RTTMedian, r.Stats.RTT99 = s.rtts.quantile(0.5), s.rtts.quantile(0.99)
	if s.outcome != Finished || s.stats.FailedQueuePairs > 0 {
		if r.Waits, _ = s.findWaits(); len(r.Waits) == 0 {
			r.Waits = s.watch.waits
		}
	}
	r.Ports = make([]PortReport, len(s.ports))
	for i := range s.ports {
		r.Ports[i] = s.reportPort(&s.ports[i])
	}
	return r
}

func (s *Sim) reportPort(p *port) PortReport {
	for priority := range p.usedClasses {
		p.spill(priority)
	}
	r := PortReport{
		End: p.name, Up: p.peer != noPort, Priorities: p.counters, CRCErrors: p.crc, Cross: p.cross,
		PeakQueue: roce.Bytes(max(p.peak, p.peakEver)), Paused: s.stoppedTime(p),
	}
	for priority := range eachBit(p.told) {
		r.Priorities[priority].TxPauseTime += s.now - p.toldSince[priority]
	}
	for priority := range eachBit(p.paused) {
		r.Priorities[priority].RxPauseTime += s.now - p.pausedSince[priority]
	}
	if p.link != nil {
		if r.Peer, r.Speed = p.link.A, p.link.Speed; r.Peer == p.name {
			r.Peer = p.link.B
		}
	}
	if p.nic != nil {
		r.NIC = new(p.nic.counters)
	}
	if len(s.sampler.rows) > 0 && (p.sent() > 0 || r.Paused > 0 || r.Priorities.Sum().Drops.Total() > 0) {
		r.Series = s.sampler.series(int(p.id), s.now)
	}
	return r
}

// payloadInFlight counts what is on wires and in buffers by looking, so that conservation is a real check.
func (s *Sim) payloadInFlight() (bytes int64) {
	count := func(pkt *packet) bool {
		if pkt.kind == dataFrame {
			bytes += s.payload(pkt)
		}
		return true
	}
	countAll := func(r *ring[packet]) {
		for i := range r.len() {
			count(r.at(i))
		}
	}
	s.agenda.pending(count)
	for i := range s.ports {
		p := &s.ports[i]
		for _, c := range p.usedClasses {
			countAll(&c.queue)
		}
		if p.nic != nil {
			countAll(&p.nic.waiting)
		}
	}
	return bytes
}
