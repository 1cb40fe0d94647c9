package mirror

import (
	"fmt"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// inferPhysics reads from the rise of a port's counters what no setting shows: a dirty cable, and a host that drains slowly.
func (b *builder) inferPhysics(p *port) {
	const (
		worstBitErrorRate = 1e-4
		heavyPausing      = 0.1  // share of the time; less is normal under load
		slowestDrain      = 0.01 // of the link's speed
	)
	seen := b.from[p]
	if seen == nil || b.designed {
		return
	}
	r := counter.Read(seen)
	bytes := r.Rise(counter.RxBytes)
	if !bytes.Known { // SONiC gives only packets, which are taken to be full
		bytes.N = r.Rise(counter.RxPackets).N * float64(p.Wire.MTU.Value.Payload())
	}
	if damaged := r.Damaged().N; damaged > 0 && bytes.N > 0 {
		p.bitErrorRate = min(damaged/(8*bytes.N), worstBitErrorRate)
		b.assume("bit error rate", fmt.Sprintf("%.1e", p.bitErrorRate), FromCounters, p.Place())
	}
	micros, timed := r.Rise(counter.TxPauseTime).Rate()
	if share := micros / 1e6; timed && share >= heavyPausing && !p.node.isSwitch() && p.hostRate() == 0 {
		p.drainRate = max(roce.Speed(max(1-share, slowestDrain)*float64(p.Wire.Speed.Value)), 1)
		b.assume("rate into host memory", p.drainRate.String(), FromCounters, p.Place())
	}
}

// sendsInPriorityZero reports whether a NIC's counters show nearly all of its RDMA leaving there.
func sendsInPriorityZero(seen *fabric.Port) bool {
	r := counter.Read(seen)
	zero, all := r.RiseAt(counter.TxBytes, 0).N, r.Rise(counter.TxBytes).N
	rdma := r.Rise(counter.RDMATxBytes)
	return zero > 0 && zero >= 0.9*all && (!rdma.Known || rdma.N >= all/2) && seen.Wire.QoS.Trust.Value != fabric.TrustPCP
}
