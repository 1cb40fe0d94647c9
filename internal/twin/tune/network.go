package tune

import (
	"iter"
	"math"

	"rocectl/internal/base/stat"
	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// curves yields the curve of every switch queue that marks.
func curves(n *engine.Network) iter.Seq[*engine.ECN] {
	return func(yield func(*engine.ECN) bool) {
		for p := range ports(n, true) {
			for q := range p.Queues {
				if e := &p.Queues[q].ECN; e.Max > 0 && !yield(e) {
					return
				}
			}
		}
	}
}

func ports(n *engine.Network, ofSwitches bool) iter.Seq[*engine.Port] {
	return func(yield func(*engine.Port) bool) {
		for _, node := range n.Nodes {
			for i := range node.Ports {
				if node.Switch == ofSwitches && !yield(&node.Ports[i]) {
					return
				}
			}
		}
	}
}

// survey is what most of a fabric's ports are set to.
type survey struct {
	control stat.Tally[engine.Control]
	curve   stat.Tally[engine.ECN]
	mlx5    stat.Tally[engine.MLX5]
}

func surveyOf(n *engine.Network) (s survey) {
	for curve := range curves(n) {
		s.curve.Add(*curve)
	}
	for p := range ports(n, false) {
		if s.control.Add(p.NIC.Control); p.NIC.Control == engine.ControlMLX5 {
			s.mlx5.Add(p.NIC.MLX5)
		}
	}
	return s
}

func (s *survey) settings() Settings {
	set := noSettings()
	if curve := s.curve.Winner; curve.Max > 0 {
		set[ECNMin], set[ECNMax], set[ECNProbability] = int64(curve.Min), int64(curve.Max), int64(math.Round(100*curve.Probability))
	}
	for k := ECNProbability + 1; k < knobCount && s.control.Winner == engine.ControlMLX5; k++ {
		set[k] = int64(math.Round(*knobs[k].field(&s.mlx5.Winner)))
	}
	return set
}

// apply returns a copy of the network with the change made on every port that has the setting.
func (s Settings) apply(n *engine.Network) *engine.Network {
	n = n.Clone()
	if s.HasECN() {
		for curve := range curves(n) {
			*curve = engine.ECN{Min: roce.Bytes(s[ECNMin]), Max: roce.Bytes(s[ECNMax]), Probability: float64(s[ECNProbability]) / 100}
		}
	}
	for p := range ports(n, false) {
		for k, value := range s.DCQCN() {
			*knobs[k].field(&p.NIC.MLX5) = float64(value)
		}
	}
	return n
}
