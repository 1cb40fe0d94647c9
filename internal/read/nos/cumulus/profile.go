package cumulus

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// preset is the QoS that a switch starts from: its defaults, or a mode of the RoCE profile.
type preset struct {
	trust   fabric.Trust
	dscp    fabric.DSCPMap
	pfc     roce.PrioritySet
	queues  [roce.Priorities]roce.Queue
	weights [roce.Priorities]int // by queue
	strict  roce.PrioritySet     // of queues
	marking roce.PrioritySet     // of queues
	curve   fabric.ECN
}

var (
	identityPCP  = fabric.PCPMap{0, 1, 2, 3, 4, 5, 6, 7}
	defaultCurve = fabric.ECN{Min: fabric.ByteThreshold(150_000), Max: fabric.ByteThreshold(1_500_000), Probability: 100}

	factory = preset{
		trust: fabric.TrustPCP, dscp: fabric.UniformDSCPMap(),
		queues:  [...]roce.Queue{0, 1, 2, 3, 4, 5, 6, 7},
		weights: [...]int{12, 13, 12, 13, 12, 13, 12, 13},
		marking: roce.SetOf(0), curve: defaultCurve,
	}
)

// The queues of the RoCE profile, each of which serves the priority of the same number until told otherwise.
const (
	roceQueue = 3
	cnpQueue  = 6
)

// roceProfile returns the preset of a mode; "" is lossless.
func roceProfile(mode string) preset {
	p := preset{
		trust: fabric.TrustBoth, dscp: fabric.UniformDSCPMap(),
		queues:  [...]roce.Queue{roceQueue: roceQueue, cnpQueue: cnpQueue, 7: 0},
		weights: [...]int{0: 50, roceQueue: 50, 7: 0}, strict: roce.SetOf(cnpQueue),
		marking: roce.SetOf(0, roceQueue), curve: defaultCurve,
	}
	switch mode {
	case "lossy":
	case "lossy-multi-tc":
		p.queues, p.weights, p.strict = factory.queues, [...]int{4, 8, 18, 22, 22, 22, 4, 0}, 0
		p.marking = roce.SetOf(1, 2, 3)
		p.curve = fabric.ECN{Min: fabric.ByteThreshold(163 * roce.KiB), Max: fabric.ByteThreshold(234 * roce.KiB), Probability: 5}
		for d := range roce.DSCP(roce.DSCPs) {
			switch {
			case d <= 6:
				p.dscp.Map(d, roce.Priority((d+1)/2))
			case d >= 11 && d <= 40:
				p.dscp.Map(d, 4)
			default:
				p.dscp.Map(d, 0)
			}
		}
	default:
		p.pfc = roce.SetOf(roceQueue)
	}
	return p
}

func (p preset) classify(q *fabric.QoS, at *fabric.Origin) {
	q.Trust.Set(p.trust, at)
	q.DSCP.Set(p.dscp, at)
	q.PCP.Set(identityPCP, at)
	q.DefaultPriority.Set(0, at)
}

func (p preset) apply(q *fabric.QoS, at *fabric.Origin) {
	p.classify(q, at)
	q.PFC.Set(p.pfc, at)
	for n := range roce.Priority(roce.Priorities) {
		q.Queues.Set(n, p.queues[n], at)
		q.Schedule.Set(roce.Queue(n), fabric.Schedule{Strict: p.strict.Has(n), Weight: p.weights[n]}, at)
	}
	setMarking(q, p.marking, p.curve, at)
}

// setMarking makes exactly the given queues mark.
func setMarking(q *fabric.QoS, queues roce.PrioritySet, curve fabric.ECN, at *fabric.Origin) {
	for n := range roce.Priority(roce.Priorities) {
		if queues.Has(n) {
			q.ECN.Set(roce.Queue(n), curve, at)
		} else {
			q.ECN.Mark(roce.Queue(n), fabric.Unset, at)
		}
	}
}
