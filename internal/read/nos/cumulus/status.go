package cumulus

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
)

func isProfile(n *node) bool {
	return n.at("congestion-control", "enabled-tc") != nil || n.at("pfc", "pfc-priority") != nil ||
		n.at("trust", "trust-mode") != nil || n.at("prio-map") != nil || n.at("tc-map") != nil || n.at("pool-map") != nil
}

// isPortProfile tells one port's status from the switch's by its wording, for output that has lost its prompt.
func isPortProfile(n *node) bool {
	return strings.Contains(n.get("congestion-control", "congestion-mode").text(), ",") || n.get("pfc", "rx-enabled").text() == "yes"
}

var trustModes = map[string]fabric.Trust{
	"pcp,dscp": fabric.TrustBoth, "dscp,pcp": fabric.TrustBoth, "dscp": fabric.TrustDSCP, "pcp": fabric.TrustPCP, "port": fabric.TrustPort,
}

// readProfile reads "nv show qos roce", or a port's "qos roce status".
func readProfile(b *block.Block, i *fabric.Interface, profile *node) {
	q := &i.QoS
	if v := profile.get("trust", "trust-mode"); trustModes[v.text()] != "" {
		q.Trust.Set(trustModes[v.word], b.Origin(v.line))
	}
	pfc := profile.at("pfc")
	if lossless, ok := prioritySet(pfc.get("pfc-priority")); ok {
		q.PFC.Set(lossless, b.Origin(pfc.get("pfc-priority").line))
	}
	for _, direction := range []string{"rx-enabled", "tx-enabled"} {
		if v := pfc.get(direction); v.off() {
			q.PFC.Set(0, b.Origin(v.line))
		}
	}
	if metres, ok := pfc.get("cable-length").number(); ok {
		i.CableMetres.Set(metres, b.Origin(pfc.get("cable-length").line))
	}
	readMarking(b, q, profile.at("congestion-control"))
	readPriorities(b, q, profile.at("prio-map"))
	readClasses(b, q, profile.at("tc-map"))
	for _, pool := range profile.at("pool-map").all() {
		readPool(b, pool.get("name").text(), pool.get("size"))
	}
}

func prioritySet(v *node) (roce.PrioritySet, bool) {
	if v.text() == "-" || v.text() == "none" {
		return 0, true
	}
	members, ok := nos.List(roce.ParsePriority, v.text())
	return roce.SetOf(members...), ok
}

func readMarking(b *block.Block, q *fabric.QoS, settings *node) {
	queues, ok := prioritySet(settings.get("enabled-tc"))
	if !ok {
		return
	}
	if mode := settings.get("congestion-mode"); queues == 0 || mode != nil && !strings.Contains(strings.ToLower(mode.word), "ecn") {
		setMarking(q, 0, fabric.ECN{}, b.Origin(cmp.Or(mode, settings.get("enabled-tc")).line))
		return
	}
	lowest, highest := settings.get("min-threshold"), settings.get("max-threshold")
	if settings.get("mode").text() == "relative" {
		lowest, highest = settings.get("min-threshold-percent"), settings.get("max-threshold-percent")
	}
	low, hasLow := size(lowest.text())
	high, hasHigh := size(highest.text())
	probability, _ := settings.get("probability").number()
	curve := fabric.ECN{Min: fabric.ByteThreshold(low), Max: fabric.ByteThreshold(high), Probability: probability}
	if settings.get("mode").text() == "relative" {
		curve.Min.Unit, curve.Max.Unit = fabric.InPercent, fabric.InPercent
	}
	if hasLow && hasHigh {
		setMarking(q, queues, curve, b.Origin(lowest.line))
	}
}

func readPriorities(b *block.Block, q *fabric.QoS, rows *node) {
	var dscp fabric.DSCPMap
	var pcp fabric.PCPMap
	var pcpListed roce.PrioritySet
	var shown *node
	for _, row := range rows.all() {
		p, ok := row.get("switch-prio").number()
		if !ok || p >= roce.Priorities {
			continue
		}
		points, _ := nos.List(roce.ParseDSCP, row.get("dscp").text())
		for _, d := range points {
			if dscp.Map(d, roce.Priority(p)); shown == nil || p == roceQueue {
				shown = row.get("dscp")
			}
		}
		tags, _ := prioritySet(row.get("pcp"))
		for tag := range tags.All() {
			pcp[tag] = roce.Priority(p)
		}
		pcpListed |= tags
	}
	if shown == nil {
		return
	}
	dscp.Complete = !slices.Contains(dscp.To[:], 0)
	for d, to := range q.DSCP.Value.To { // a port's status lists two code points, and a config above it the rest
		dscp.To[d] = cmp.Or(dscp.To[d], to)
	}
	q.DSCP.Set(dscp, b.Origin(shown.line))
	if pcpListed == math.MaxUint8 {
		q.PCP.Set(pcp, b.Origin(shown.line))
	}
}

func readClasses(b *block.Block, q *fabric.QoS, rows *node) {
	for _, row := range rows.all() {
		priorities, _ := prioritySet(row.get("switch-prio"))
		queue, ok := row.get("traffic-class").number()
		if !ok || queue >= roce.Priorities {
			continue
		}
		for p := range priorities.All() {
			q.Queues.Set(p, roce.Queue(queue), b.Origin(row.get("traffic-class").line))
		}
		v := row.get("scheduler-weight")
		text := strings.ToLower(v.text())
		if weight, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(text, "dwrr-"), "%")); err == nil || strings.HasPrefix(text, "strict") {
			q.Schedule.Set(roce.Queue(queue), fabric.Schedule{Strict: err != nil, Weight: weight}, b.Origin(v.line))
		}
	}
}

func readPool(b *block.Block, pool string, v *node) {
	share, err := fabric.ParseThreshold(v.text())
	if bytes, ok := size(v.text()); ok {
		share = fabric.ByteThreshold(bytes)
	} else if err != nil {
		return
	}
	b.Device.Buffer.Pools.Set(pool, share, b.Origin(v.line))
	if pool == "roce-reserved-ingress" {
		b.Device.Buffer.Lossless.Set(share, b.Origin(v.line))
	}
}
