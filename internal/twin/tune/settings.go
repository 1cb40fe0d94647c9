package tune

import (
	"encoding/json"
	"iter"

	"rocectl/internal/twin/engine"
)

// Knob is a setting that the search may change.
type Knob int

// The knobs. Those of the marking curve come first.
const (
	ECNMin Knob = iota
	ECNMax
	ECNProbability
	additiveRate
	hyperRate
	timeReset
	monitorPeriod
	initialAlpha
	minDecreaseFactor
	alphaGain
	knobCount
)

// knobs gives each knob its name in the design and the values that are tried, in the design's units.
// No floor on the rate is tried: what is safe there depends on the widest incast that will ever happen.
var knobs = [knobCount]struct {
	name   string
	values []int64
	field  func(*engine.MLX5) *float64
}{
	ECNMin:            {"min", []int64{10e3, 25e3, 50e3, 100e3, 150e3, 250e3, 400e3, 600e3, 1000e3, 1500e3, 2500e3}, nil},
	ECNMax:            {"max", []int64{50e3, 100e3, 200e3, 400e3, 600e3, 1000e3, 1500e3, 2000e3, 3000e3, 5000e3, 8000e3}, nil},
	ECNProbability:    {"probability", []int64{1, 2, 5, 10, 20, 50, 100}, nil},
	additiveRate:      {"rpg_ai_rate", []int64{5, 20, 50, 100, 250, 500, 1000}, func(m *engine.MLX5) *float64 { return &m.RPGAIRate }},
	hyperRate:         {"rpg_hai_rate", []int64{50, 100, 250, 500, 1000, 2500, 5000}, func(m *engine.MLX5) *float64 { return &m.RPGHAIRate }},
	timeReset:         {"rpg_time_reset", []int64{20, 35, 55, 100, 150, 300, 600, 900}, func(m *engine.MLX5) *float64 { return &m.RPGTimeReset }},
	monitorPeriod:     {"rate_reduce_monitor_period", []int64{2, 4, 8, 16, 32, 64}, func(m *engine.MLX5) *float64 { return &m.RateReduceMonitorPeriod }},
	initialAlpha:      {"initial_alpha_value", []int64{64, 128, 256, 512, 1023}, func(m *engine.MLX5) *float64 { return &m.InitialAlphaValue }},
	minDecreaseFactor: {"rpg_min_dec_fac", []int64{50, 65, 80, 90}, func(m *engine.MLX5) *float64 { return &m.RPGMinDecFac }},
	alphaGain:         {"dce_tcp_g", []int64{960, 992, 1008, 1019, 1022}, func(m *engine.MLX5) *float64 { return &m.DCETCPG }},
}

// String is the knob's key under qos.ecn or qos.dcqcn of a design.
func (k Knob) String() string { return knobs[k].name }

// Settings has a value for each knob: bytes and percent for the curve, and sysfs's units for DCQCN.
// A knob that is not searched, or that a change leaves alone, is Unset.
type Settings [knobCount]int64

// Unset is the value of a knob that Settings says nothing of.
const Unset = -1

func noSettings() (s Settings) {
	for k := range s {
		s[k] = Unset
	}
	return s
}

// DCQCN yields the NIC parameters that are set.
func (s Settings) DCQCN() iter.Seq2[Knob, int64] {
	return func(yield func(Knob, int64) bool) {
		for k := ECNProbability + 1; k < knobCount; k++ {
			if s[k] != Unset && !yield(k, s[k]) {
				return
			}
		}
	}
}

// HasECN reports whether the curve is set. Its three knobs are set together or not at all.
func (s Settings) HasECN() bool { return s[ECNMax] != Unset }

// From returns what must change to get from present to s.
func (s Settings) From(present Settings) Settings {
	change := noSettings()
	if [3]int64(s[:]) != [3]int64(present[:]) {
		copy(change[:ECNProbability+1], s[:])
	}
	for k, value := range s.DCQCN() {
		if value != present[k] {
			change[k] = value
		}
	}
	return change
}

// MarshalJSON writes the form of a design's qos.
func (s Settings) MarshalJSON() ([]byte, error) {
	qos := struct {
		ECN   map[string]int64 `json:"ecn,omitempty"`
		DCQCN map[string]int64 `json:"dcqcn,omitempty"`
	}{map[string]int64{}, map[string]int64{}}
	for k := ECNMin; k <= ECNProbability && s.HasECN(); k++ {
		qos.ECN[k.String()] = s[k]
	}
	for k, value := range s.DCQCN() {
		qos.DCQCN[k.String()] = value
	}
	return json.Marshal(qos)
}
