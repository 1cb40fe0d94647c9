package engine

import (
	"cmp"
	"math"
)

// MLX5 holds the reaction point parameters of ConnectX NICs, under the names and in the units of
// /sys/class/net/*/ecn/roce_rp: times in microseconds and rates in Mb/s.
type MLX5 struct {
	DCETCPG                  float64 `json:"dce_tcp_g"`           // 1-g, in 1024ths
	DCETCPRTT                float64 `json:"dce_tcp_rtt"`         // period of alpha's updates
	InitialAlphaValue        float64 `json:"initial_alpha_value"` // in 1024ths
	RateReduceMonitorPeriod  float64 `json:"rate_reduce_monitor_period"`
	RPGGd                    float64 `json:"rpg_gd"`          // a cut takes alpha, in 1024ths, over 2 to this power
	RPGMinDecFac             float64 `json:"rpg_min_dec_fac"` // percent of the rate that a cut must leave
	RPGMinRate               float64 `json:"rpg_min_rate"`
	RPGMaxRate               float64 `json:"rpg_max_rate"`             // 0 is line rate
	RateToSetOnFirstCNP      float64 `json:"rate_to_set_on_first_cnp"` // 0 is line rate
	ClampTgtRate             int     `json:"clamp_tgt_rate"`
	ClampTgtRateAfterTimeInc int     `json:"clamp_tgt_rate_after_time_inc"`
	RPGTimeReset             float64 `json:"rpg_time_reset"`
	RPGByteReset             int     `json:"rpg_byte_reset"` // taken as units of 64 bytes; 0 is off
	RPGThreshold             int     `json:"rpg_threshold"`
	RPGAIRate                float64 `json:"rpg_ai_rate"`
	RPGHAIRate               float64 `json:"rpg_hai_rate"`
}

// DefaultMLX5 has the firmware's defaults.
var DefaultMLX5 = MLX5{
	DCETCPG: 1019, DCETCPRTT: 1, InitialAlphaValue: 1023, RateReduceMonitorPeriod: 4, RPGGd: 11, RPGMinDecFac: 50,
	RPGMinRate: 1, ClampTgtRateAfterTimeInc: 1, RPGTimeReset: 300, RPGByteReset: 32767, RPGThreshold: 1,
	RPGAIRate: 5, RPGHAIRate: 50,
}

func (m *MLX5) validate() error {
	return firstUnmet(
		requirement{within(0, 1024, m.DCETCPG, m.InitialAlphaValue), "mlx5: dce_tcp_g and initial_alpha_value must be from 0 to 1024"},
		requirement{within(0.1, 1e9, m.DCETCPRTT, m.RPGTimeReset) && within(0, 1e9, m.RateReduceMonitorPeriod), "mlx5: dce_tcp_rtt and rpg_time_reset must be at least 0.1, and rate_reduce_monitor_period not negative"},
		requirement{within(0, 32, m.RPGGd) && within(0, 100, m.RPGMinDecFac), "mlx5: rpg_gd must be from 0 to 32, and rpg_min_dec_fac from 0 to 100"},
		requirement{within(1, 1e8, m.RPGMinRate, cmp.Or(m.RPGMaxRate, 1), cmp.Or(m.RateToSetOnFirstCNP, 1)) && within(0, 1e8, m.RPGAIRate, m.RPGHAIRate), "mlx5: rates must be at least 1, and steps not negative"},
		requirement{within(0, 1, m.ClampTgtRate, m.ClampTgtRateAfterTimeInc), "mlx5: a clamp must be 0 or 1"},
		requirement{within(0, 1<<30, m.RPGByteReset, m.RPGThreshold), "mlx5: rpg_byte_reset and rpg_threshold must not be negative"},
	)
}

// mlx5 is DCQCN as these NICs run it. From the first CNP on, two clocks tick freely: one moves alpha up or
// down, and the other cuts the rate if a CNP came since its last tick.
type mlx5 struct {
	*MLX5
	deafToLoss
	ceiling, rate, target, alpha float64
	limited                      bool // a CNP has arrived
	alphaRises                   bool // at alphaAt
	cutPending                   bool // at cutAt
	alphaAt, cutAt, increaseAt   Time
	bytes                        int
	timerStage, byteStage        int
}

func newMLX5(m *MLX5, line float64) *mlx5 {
	ceiling := min(cmp.Or(m.RPGMaxRate*1e6, line), line)
	return &mlx5{MLX5: m, ceiling: ceiling, rate: ceiling, increaseAt: never}
}

func fromMicros(us float64) Time { return max(Time(us*float64(Microsecond)+0.5), 1) }

func (m *mlx5) notified(now Time) bool {
	period := fromMicros(m.RateReduceMonitorPeriod)
	if !m.limited {
		m.limited, m.cutPending = true, true
		m.alpha = m.InitialAlphaValue / 1024
		m.rate = min(cmp.Or(m.RateToSetOnFirstCNP*1e6, m.ceiling), m.ceiling)
		m.target, m.alphaAt, m.cutAt = m.rate, now+fromMicros(m.DCETCPRTT), now+period
		return true
	}
	m.catchUp(now)
	m.updateAlpha(now)
	if !m.cutPending {
		m.cutAt += ((now-m.cutAt)/period + 1) * period
	}
	m.alphaRises, m.cutPending = true, true
	return true
}

func (m *mlx5) sending(now Time, size uint16) (float64, Time) {
	m.catchUp(now)
	if m.RPGByteReset > 0 && m.increaseAt != never {
		if m.bytes += int(size); m.bytes >= 64*m.RPGByteReset {
			m.bytes = 0
			m.increase()
			m.byteStage++
		}
	}
	return m.rate, m.increaseAt
}

func (m *mlx5) catchUp(now Time) {
	for {
		switch {
		case m.cutPending && m.cutAt <= min(now, m.increaseAt):
			m.cut()
		case m.increaseAt <= now:
			m.increase()
			m.timerStage++
			if m.increaseAt += fromMicros(m.RPGTimeReset); m.rate >= m.ceiling {
				m.increaseAt = never
			}
		default:
			return
		}
	}
}

// updateAlpha applies every tick of alpha's clock up to now. Only the first can have seen a CNP.
func (m *mlx5) updateAlpha(now Time) {
	if now < m.alphaAt {
		return
	}
	period, keep := fromMicros(m.DCETCPRTT), m.DCETCPG/1024
	quiet := (now - m.alphaAt) / period
	if m.alpha *= keep; m.alphaRises {
		m.alpha += 1 - keep
	}
	m.alpha *= math.Pow(keep, float64(quiet))
	m.alphaRises, m.alphaAt = false, m.alphaAt+(quiet+1)*period
}

func (m *mlx5) cut() {
	m.updateAlpha(m.cutAt)
	// Cuts in a row keep the old target, so that recovery can undo all of them at once.
	if m.ClampTgtRate == 1 || m.byteStage > 0 || m.timerStage > 0 && m.ClampTgtRateAfterTimeInc == 1 {
		m.target = m.rate
	}
	factor := max(1-m.alpha*1024/math.Exp2(m.RPGGd), m.RPGMinDecFac/100)
	m.rate = min(max(m.rate*factor, m.RPGMinRate*1e6), m.ceiling)
	m.cutPending, m.increaseAt = false, m.cutAt+fromMicros(m.RPGTimeReset)
	m.bytes, m.timerStage, m.byteStage = 0, 0, 0
}

func (m *mlx5) increase() {
	switch stage := m.timerStage + m.byteStage; {
	case stage == m.RPGThreshold:
		m.target += m.RPGAIRate * 1e6
	case stage > m.RPGThreshold:
		m.target += m.RPGHAIRate * 1e6
	}
	m.target = min(m.target, m.ceiling)
	m.rate = math.Ceil((m.rate + m.target) / 2)
}
