package engine

import (
	"math"

	"rocectl/internal/model/roce"
)

// DCQCN holds the parameters of Zhu et al., "Congestion Control for Large-Scale RDMA Deployments", SIGCOMM 2015.
type DCQCN struct {
	G             float64    `json:"g"`
	AlphaTimer    Time       `json:"alpha_timer"` // K
	IncreaseTimer Time       `json:"increase_timer"`
	ByteCounter   roce.Bytes `json:"byte_counter"`  // B
	FastRecovery  int        `json:"fast_recovery"` // F
	AdditiveMbps  float64    `json:"rai_mbps"`
	HyperMbps     float64    `json:"rhai_mbps"`
	MinMbps       float64    `json:"min_rate_mbps"`
}

// DefaultDCQCN has the paper's values, which were chosen for 40G. The paper gives no hyper step or floor.
var DefaultDCQCN = DCQCN{
	G: 1.0 / 256, AlphaTimer: 55 * Microsecond, IncreaseTimer: 55 * Microsecond, ByteCounter: 10_000_000,
	FastRecovery: 5, AdditiveMbps: 40, HyperMbps: 200, MinMbps: 100,
}

func (d *DCQCN) validate() error {
	return firstUnmet(
		requirement{within(0, 1, d.G), "dcqcn: g must be from 0 to 1"},
		requirement{within(Microsecond, MaxTime, d.AlphaTimer, d.IncreaseTimer), "dcqcn: timers must be at least 1us"},
		requirement{d.ByteCounter > 0 && d.FastRecovery >= 0, "dcqcn: byte_counter must be above 0, and fast_recovery not below"},
		requirement{within(0, 1e8, d.AdditiveMbps, d.HyperMbps) && within(1, 1e8, d.MinMbps), "dcqcn: steps must not be negative, and the floor must be at least 1 Mb/s"},
	)
}

type dcqcn struct {
	*DCQCN
	deafToLoss
	line, rate, target, alpha float64
	limited                   bool // a CNP has arrived
	cutAt, increaseAt         Time
	bytes                     roce.Bytes
	timerStage, byteStage     int
}

func (d *dcqcn) notified(now Time) bool {
	if d.limited {
		d.catchUp(now)
		d.alpha *= math.Pow(1-d.G, float64((now-d.cutAt)/d.AlphaTimer))
	}
	d.target = d.rate
	d.rate = min(max(d.rate*(1-d.alpha/2), d.MinMbps*1e6), d.line)
	d.alpha = (1-d.G)*d.alpha + d.G
	d.limited, d.cutAt, d.increaseAt = true, now, now+d.IncreaseTimer
	d.bytes, d.timerStage, d.byteStage = 0, 0, 0
	return true
}

func (d *dcqcn) sending(now Time, size uint16) (float64, Time) {
	if !d.limited {
		return 0, never
	}
	d.catchUp(now)
	if d.bytes += roce.Bytes(size); d.bytes >= d.ByteCounter {
		d.bytes = 0
		d.byteStage++
		d.increase()
	}
	if d.rate >= d.line {
		return 0, never
	}
	return d.rate, d.increaseAt
}

func (d *dcqcn) catchUp(now Time) {
	for ; d.increaseAt <= now && d.rate < d.line; d.increaseAt += d.IncreaseTimer {
		d.timerStage++
		d.increase()
	}
}

func (d *dcqcn) increase() {
	switch lower := min(d.timerStage, d.byteStage); {
	case max(d.timerStage, d.byteStage) < d.FastRecovery:
	case lower > d.FastRecovery:
		d.target += d.HyperMbps * 1e6 * float64(lower-d.FastRecovery+1)
	default:
		d.target += d.AdditiveMbps * 1e6
	}
	d.target = min(d.target, d.line)
	d.rate = math.Ceil((d.rate + d.target) / 2)
}
