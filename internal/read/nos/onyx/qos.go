package onyx

import (
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
)

func (p *port) applyClassification(cmd *command) bool {
	qos, at := &p.QoS, p.origin(cmd)
	priority, err := roce.ParsePriority(cmd.words[len(cmd.words)-1])
	switch {
	case cmd.is("qos", "trust") && cmd.no:
		qos.Trust.Set(fabric.TrustPCP, at)
	case cmd.is("qos", "trust"):
		trust, ok := trustModes[cmd.word(2)]
		qos.Trust.Set(trust, at)
		return ok
	case cmd.no || err != nil:
		return false
	case cmd.is("qos", "default", "switch-priority", "*"):
		qos.DefaultPriority.Set(priority, at)
	case cmd.is("qos", "map", "dscp", "*", "to", "switch-priority", "*"):
		points, ok := nos.List(roce.ParseDSCP, cmd.word(3))
		m := qos.DSCP.Value
		for _, d := range points {
			m.Map(d, priority)
		}
		qos.DSCP.Set(m, at)
		return ok
	case cmd.is("qos", "map", "pcp", "*", "dei", "*", "to", "switch-priority", "*"):
		pcp, ok := nos.Int(cmd.word(3), 0, roce.Priorities-1)
		if m, known := qos.PCP.Get(); ok && known && cmd.word(5) == "0" {
			m[pcp] = priority
			qos.PCP.Set(m, at)
		}
		return ok
	default:
		return false
	}
	return true
}

func (p *port) applyTrafficClass(cmd *command, queue roce.Queue) bool {
	qos, at := &p.QoS, p.origin(cmd)
	setting := command{words: cmd.words[2:]}
	switch {
	case setting.is("congestion-control") && cmd.no, setting.is("congestion-control", "red"): // RED drops and does not mark
		qos.ECN.Mark(queue, fabric.Unset, at)
	case setting.is("dcb", "ets") && cmd.no:
		qos.Schedule.Set(queue, fabric.Schedule{Weight: defaultWeight(queue)}, at)
	case cmd.no:
		return false
	case setting.is("congestion-control", "ecn"), setting.is("congestion-control", "both"):
		marking, ok := parseCurve(command{words: setting.words[2:]})
		qos.ECN.Set(queue, marking, at)
		return ok
	case setting.is("dcb", "ets", "strict"):
		qos.Schedule.Set(queue, fabric.Schedule{Strict: true}, at)
	case setting.is("dcb", "ets", "wrr"):
		weight, ok := nos.Int(setting.word(3), 0, 255)
		qos.Schedule.Set(queue, fabric.Schedule{Weight: weight}, at)
		return ok
	case setting.is("bind", "switch-priority"):
		priorities, ok := nos.List(roce.ParsePriority, setting.words[2:]...)
		for _, priority := range priorities {
			qos.Queues.Set(priority, queue, at)
		}
		return ok
	default:
		return false
	}
	return true
}

// parseCurve reads "minimum-absolute 150 maximum-absolute 1500", in KB, or the same with "relative", in percent.
func parseCurve(c command) (fabric.ECN, bool) {
	units := map[string]string{"absolute": "KB", "relative": "%"}
	mode := strings.TrimPrefix(c.word(0), "minimum-")
	if units[mode] == "" || !slices.Equal([]string{c.word(0), c.word(2)}, []string{"minimum-" + mode, "maximum-" + mode}) {
		return fabric.ECN{}, false
	}
	return curve(c.word(1)+units[mode], c.word(3)+units[mode])
}

// curve reads thresholds such as "150 KB" and "75%". Onyx has no setting for the probability.
func curve(low, high string) (fabric.ECN, bool) {
	first, errFirst := fabric.ParseThreshold(low)
	last, errLast := fabric.ParseThreshold(high)
	return fabric.ECN{Min: first, Max: last, Probability: 100}, errFirst == nil && errLast == nil
}
