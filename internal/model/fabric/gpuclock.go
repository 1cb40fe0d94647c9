package fabric

import "rocectl/internal/base/stat"

// ThrottleHarmful holds the reasons for a low clock that a healthy GPU never has.
const ThrottleHarmful = ThrottleHardware | ThrottleSoftwareThermal | ThrottleHardwareThermal | ThrottlePowerBrake

// Busy reports whether the GPU is known not to be idle.
func (g *GPU) Busy() bool { return g.Throttle.Has() && g.Throttle.Value&ThrottleIdle == 0 }

// Lags reports whether the GPU's clock is well below the usual one. The power cap alone keeps like GPUs closer together.
func (g *GPU) Lags(usualMHz int) bool {
	const share = 0.85
	return g.ClockMHz.Has() && float64(g.ClockMHz.Value) < share*float64(usualMHz)
}

// BusyClocks gives the median clock of the busy GPUs of each model, in MHz.
func (s *Snapshot) BusyClocks() map[string]int {
	clocks := map[string][]int{}
	for _, d := range s.Devices {
		for _, gpu := range d.GPUs {
			if gpu.ClockMHz.Has() && gpu.Busy() {
				clocks[gpu.Model.Value] = append(clocks[gpu.Model.Value], gpu.ClockMHz.Value)
			}
		}
	}
	medians := map[string]int{}
	for model, all := range clocks {
		medians[model] = stat.Median(all)
	}
	return medians
}
