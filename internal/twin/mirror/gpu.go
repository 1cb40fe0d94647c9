package mirror

import (
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/twin/engine"
)

// dueClock returns the clock that a throttled GPU would have if it were well, or 0 if it is not throttled.
func (m *Model) dueClock(gpu *fabric.GPU) int {
	usual := m.busyClockMHz[gpu.Model.Value]
	switch reasons := gpu.Throttle.Value; {
	case reasons&fabric.ThrottleHarmful != 0:
		return gpu.MaxClockMHz.Value
	case reasons&fabric.ThrottlePowerCap != 0 && gpu.Lags(usual):
		return usual
	}
	return 0
}

// lateness is how much longer than compute a host's slowest throttled GPU takes over it.
func (m *Model) lateness(n *node, compute engine.Time) (late engine.Time) {
	for _, gpu := range n.GPUs {
		if clock := gpu.ClockMHz.Value; clock > 0 {
			late = max(late, engine.Time(float64(compute)*float64(m.dueClock(gpu)-clock)/float64(clock)))
		}
	}
	return min(late, engine.MaxTime)
}

func (m *Model) unthrottle(n *node) {
	for _, gpu := range n.GPUs {
		if due := m.dueClock(gpu); due > 0 {
			gpu.Throttle, gpu.ClockMHz = known(fabric.Throttle(0)), known(due)
		}
	}
}

// Throttles reports whether a GPU of any of the hosts computes slowly. The hosts must be in the model.
func (m *Model) Throttles(hosts []string) bool {
	return slices.ContainsFunc(hosts, func(name string) bool { return m.lateness(m.node(name), engine.Second) > 0 })
}
