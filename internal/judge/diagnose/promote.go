package diagnose

import (
	"cmp"
	"slices"

	"rocectl/internal/base/phrase"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
)

// A port is a culprit from culpritShare of the worst port's weight. The effect points somewhere only if
// the culprits are on one device, or on at most fewDevices of those that could have shown it.
const (
	culpritShare = 0.5
	fewDevices   = 0.25
)

// promote makes causes of the effects of a kind that no fault explains. A mere warning is not made one.
func (q *inquiry) promote(s rules.Symptom) {
	var located, rest []*rules.Hit
	for _, e := range q.open(s) {
		switch {
		case e.Severity != rules.Error && !e.Suspect:
		case e.Rule.Locates:
			located = append(located, e)
		default:
			rest = append(rest, e)
		}
	}
	for _, f := range faultsOf(located) {
		q.explain(f.hits)
		q.accuse(f, likelyIf(f.lead.Severity == rules.Error))
	}
	if len(rest) == 0 {
		return
	}
	q.explain(rest)
	switch s {
	case rules.Paused:
		q.pauseRoots(rest)
	case rules.Retry, rules.Connect, rules.Protection:
		if s == rules.Retry && q.blameSmallPorts(rest) {
			return
		}
		q.candidates(s, rest)
		q.blamePeer(rest)
	default:
		q.blameWorst(rest)
	}
}

func likelyIf(sure bool) Confidence {
	if sure {
		return Likely
	}
	return Possible
}

// blameWorst names the places at which an effect is strongest. The others are their victims.
func (q *inquiry) blameWorst(effects []*rules.Hit) {
	worst := slices.MaxFunc(effects, func(a, b *rules.Hit) int { return cmp.Compare(a.Weight, b.Weight) })
	c := q.newCause(worst.Rule, Possible)
	devices := map[string]bool{}
	for _, e := range effects {
		if e.Weight >= culpritShare*worst.Weight {
			c.Faults, devices[e.Place.Device] = append(c.Faults, e), true
		} else {
			c.Victims = append(c.Victims, e)
		}
	}
	few := len(devices) == 1 || float64(len(devices)) <= fewDevices*float64(len(q.Baseline.Snapshot.Devices))
	c.Confidence = likelyIf(few && worst.Severity == rules.Error && worst.Symptom != rules.Hang)
}

// blamePeer names the host that the failures of two or more others point to, if most of them do.
func (q *inquiry) blamePeer(failures []*rules.Hit) {
	accusers := map[string]map[string]bool{}
	var peer *fabric.Place
	for _, e := range failures {
		if e.Other == nil {
			continue
		}
		if accusers[e.Other.Device] == nil {
			accusers[e.Other.Device] = map[string]bool{}
		}
		if accusers[e.Other.Device][e.Place.Device] = true; peer == nil || len(accusers[e.Other.Device]) > len(accusers[peer.Device]) {
			peer = e.Other
		}
	}
	if peer == nil || len(accusers[peer.Device]) < 2 || 2*len(accusers[peer.Device]) <= len(faultsOf(failures)) {
		q.newCause(failures[0].Rule, Possible).Faults = failures
		return
	}
	blamed := *failures[0]
	blamed.Place, blamed.Port, blamed.Detail, blamed.Weight = fabric.Place{Device: peer.Device, Pod: peer.Pod}, nil, "", 0
	blamed.Message = "the failures of " + phrase.Count(len(accusers[peer.Device]), "other host") + " name it as their peer"
	blamed.Next = []string{"its rank's log, `rdma link` and `dmesg`: a rank that died leaves its peers with status 12"}
	c := q.newCause(blamed.Rule, Likely)
	c.Faults, c.Victims = []*rules.Hit{&blamed}, failures
}

// blameSmallPorts names the ports that refused frames as too large while queue pairs ran out of retries, if any did.
func (q *inquiry) blameSmallPorts(failures []*rules.Hit) bool {
	rule := rules.Find("mtu-path")
	var small []*rules.Hit
	for port := range q.Baseline.Snapshot.Ports() {
		if port.Device.Kind != fabric.Switch || q.Baseline.Role(port) == baseline.Spared {
			continue
		}
		if refused := counter.Read(port).Rise(counter.Oversize); refused.N > 0 {
			small = append(small, &rules.Hit{
				Rule: rule, Severity: rules.Error, Place: port.Place(), Port: port, Message: "it refuses frames as too large", Evidence: refused.Origins(),
				Advice: []fix.Step{fix.Advice("raise the port's MTU to carry the hosts' packets").Disrupting(fix.LinkFlap)}, Next: []string{"the port's MTU"},
			})
		}
	}
	if len(small) == 0 || q.IsRuledOut(rule.ID) {
		return false
	}
	c := q.newCause(rule, Likely)
	c.Faults, c.Victims = small, failures
	return true
}

// candidate is a fault that commonly lies behind an effect.
type candidate struct {
	rule    rules.ID
	subject string
	fix     fix.Step
}

var (
	badGID = candidate{"nccl-gid", "a host", fix.Advice("if the index that NCCL uses is not a routable RoCE v2 entry, unset NCCL_IB_GID_INDEX or correct it")}

	candidates = map[rules.Symptom][]candidate{
		rules.Retry: {
			{"mtu-path", "a switch port", fix.Advice("if the large ping fails and a small one works, raise the MTU of the switch ports on the path").Disrupting(fix.LinkFlap)},
			badGID,
		},
		rules.Connect: {badGID},
		rules.Protection: {
			{"pcie-acs", "a host", fix.Advice("if the job works with NCCL_NET_GDR_LEVEL=0, disable ACS on the PCIe switches").Disrupting(fix.LiveQPs)},
		},
	}
)

// candidates adds, with the command that would test it, each usual fault behind failures that the evidence leaves open.
func (q *inquiry) candidates(s rules.Symptom, failures []*rules.Hit) {
	for _, usual := range candidates[s] {
		if q.IsRuledOut(usual.rule) || slices.ContainsFunc(q.Causes, func(c *Cause) bool { return c.Rule == usual.rule }) {
			continue
		}
		c := q.newCause(rules.Find(usual.rule), Possible)
		c.Summary, c.Effects, c.Fix = usual.subject+" "+c.lead.Summary, failures, []fix.Step{usual.fix}
		if usual.rule == "mtu-path" {
			c.Next = []string{rules.PingTest(failures[0].Port), "the MTU of each switch port on the path"}
		}
		for _, u := range q.Unknown {
			if u.Rule == usual.rule {
				c.Next = append(c.Next, string(u.Need))
			}
		}
	}
}

// pauseRoots follows paused ports downstream to where the pauses begin: a NIC, or a switch that is not paused itself.
func (q *inquiry) pauseRoots(loud []*rules.Hit) {
	pausedAt := map[*fabric.Device][]*rules.Hit{}
	for _, e := range q.effects[rules.Paused] {
		if e.Port != nil {
			pausedAt[e.Port.Device] = append(pausedAt[e.Port.Device], e)
		}
	}
	var roots []*rules.Hit
	visited := map[*fabric.Device]bool{}
	for queue := slices.Clone(loud); len(queue) > 0; queue = queue[1:] {
		if queue[0].Port == nil {
			continue
		}
		far, _ := q.Baseline.Topo.Peer(queue[0].Port)
		if far.Device == nil || !far.Station && visited[far.Device] {
			continue
		}
		if visited[far.Device] = true; !far.Station && len(pausedAt[far.Device]) > 0 {
			queue = append(queue, pausedAt[far.Device]...)
			continue
		}
		root := *queue[0]
		root.Place, root.Port, root.Message, root.Detail = far.Place, far.Port, "the pauses begin here", ""
		if !far.Station {
			if root.Place, root.Port = far.Device.Place(), congested(far.Device); root.Port != nil {
				root.Place = root.Port.Place()
			}
		}
		roots = append(roots, &root)
	}
	if len(roots) == 0 {
		q.newCause(loud[0].Rule, Possible).Faults = loud
		return
	}
	q.blameWorst(roots)
	c := q.Causes[len(q.Causes)-1]
	c.Victims = loud
	c.Summary = q.subject(c.Faults) + " is where the fabric's pauses begin"
}

// congested returns the port of a switch that marks the most packets, or else sends the most; nil if its counters do not say.
func congested(d *fabric.Device) *fabric.Port {
	for _, role := range []counter.Role{counter.QueueMarks, counter.QueueBytes, counter.TxBytes} {
		var top *fabric.Port
		var most float64
		for _, port := range d.Ports() {
			if n := counter.Read(port).Rise(role).N; n > most {
				top, most = port, n
			}
		}
		if top != nil {
			return top
		}
	}
	return nil
}
