package traffic

import (
	"fmt"
	"slices"

	"rocectl/internal/base/shell"
	"rocectl/internal/judge/fix"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// A pair's latency is odd at this many times that of like pairs, and so many microseconds more.
const oddLatencyFactor, oddLatencyMargin = 2, 3

func newHit(id rules.ID, at fabric.Place, message, detail string, evidence ...*fabric.Origin) *rules.Hit {
	rule := rules.Find(id)
	return &rules.Hit{Rule: rule, Severity: rules.Error, Place: at, Message: message, Detail: detail, Evidence: evidence, Symptom: rule.Shows, Weight: 1}
}

func (n *NIC) hit(id rules.ID, message, detail string, evidence ...*fabric.Origin) *rules.Hit {
	h := newHit(id, n.Port.Place(), message, detail, evidence...)
	h.Port = n.Port
	return h
}

// hit reports a bad result at one of its ends. With sure, other partners have shown that end to be at fault.
func (r *Result) hit(at *NIC, sure bool) *rules.Hit {
	whose := "on the path between these NICs"
	if sure {
		whose = "at this NIC or its switch port, with more than one partner"
	}
	var h *rules.Hit
	switch r.Verdict {
	case TooBig:
		h = at.hit("mtu-path", "full-size packets are dropped "+whose, r.Reason, r.Origin())
		peer := r.To
		if at == r.To {
			peer = r.From
		}
		h.Sure, h.Next = true, []string{rules.PingTest(at.Port, peer.Port)}
		step := fix.Advice("raise the MTU of every switch port on the path to at least the hosts'")
		if at.Leaf != "" {
			step = fix.Advice("raise the MTU of %s:%s, and of each hop behind it, to at least the hosts'", at.Leaf, at.LeafPort)
		}
		h.Advice = []fix.Step{step.Disrupting(fix.LinkFlap)}
		return h
	case Failed:
		h = at.hit("benchmark-failed", "perftest fails "+whose, r.Reason, r.Origin())
		if h.Symptom = rules.Connect; r.Bandwidth.Failure.Kind == fabric.FailedTimeout || r.Bandwidth.Failure.Kind == fabric.FailedCompletion {
			h.Symptom = rules.Retry
		}
	default:
		h = at.hit("bandwidth-low", "perftest is slow "+whose, r.Reason, r.Origin())
	}
	h.Sure = sure
	h.Advice = []fix.Step{fix.Advice("check each hop of the path, with the switches' configs and counters").
		Run(shell.Quote("rocectl", "trace", r.From.String(), r.To.String()) + " EVIDENCE")}
	return h
}

// Hits turns the bad results of a pair test into reports. Each falls on the end that is also bad with another partner.
func (t *Pairs) Hits(results []*Result) (hits []*rules.Hit) {
	for _, r := range results {
		if r.Recheck || !r.bad() {
			continue
		}
		rechecked := func(is func(*Result) bool) bool {
			return slices.ContainsFunc(results, func(again *Result) bool { return again.Recheck && is(again) })
		}
		from := rechecked(func(again *Result) bool { return again.From == r.From && again.To != r.To && again.bad() })
		to := rechecked(func(again *Result) bool { return again.To == r.To && again.From != r.From && again.bad() })
		cured := rechecked(func(again *Result) bool { return again.Pair == r.Pair && again.Verdict == Passed })
		for end, guilty := range map[*NIC]bool{r.From: from, r.To: to} {
			if guilty || !from && !to {
				h := r.hit(end, guilty)
				if cured && !guilty {
					h.Severity, h.Sure, h.Message = rules.Warning, false, h.Message+", but not when tried again: pairs may have shared an uplink"
				}
				hits = append(hits, h)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b *rules.Hit) int { return a.Place.Compare(b.Place) })
	return append(hits, latencyHits(results)...)
}

func latencyHits(results []*Result) (hits []*rules.Hit) {
	for _, crossing := range []bool{false, true} {
		like := slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r.CrossesSpines() != crossing })
		usual, n := typical(like, (*Result).Microseconds)
		for _, r := range like {
			if got := r.Microseconds(); n >= fewestPeers && got > max(usual*oddLatencyFactor, usual+oddLatencyMargin) {
				for _, end := range []*NIC{r.From, r.To} {
					h := end.hit("bandwidth-low", "latency between these NICs is far above that of like pairs",
						fmt.Sprintf("%.4g µs against %.4g", got, usual), firstRow(r.Latency).Origin)
					h.Severity, h.Advice = rules.Warning, []fix.Step{fix.Advice("look for a longer route, a standing queue, or a CPU that saves power")}
					hits = append(hits, h)
				}
			}
		}
	}
	return hits
}

// Hits turns the bad results of an incast into reports. A sender is at fault if others got through to the same receiver.
func (t *Incast) Hits(bursts []*Burst) (hits []*rules.Hit) {
	for _, b := range bursts {
		reached := slices.ContainsFunc(b.Results, func(r *Result) bool { return r.Verdict == Passed })
		for _, r := range b.Results {
			if r.bad() {
				sender := r.hit(r.From, false)
				hits = append(hits, sender)
				if reached {
					sender.Sure = true
					sender.Message = map[Verdict]string{
						TooBig: "its full-size packets are dropped, and other senders' are not", Failed: "perftest fails from it, and not from other senders", Slow: "it is starved under congestion",
					}[r.Verdict]
				} else {
					hits = append(hits, r.hit(r.To, false))
				}
			}
		}
		if b.Low {
			h := b.To.hit("bandwidth-low", "its link is not filled under congestion", fmt.Sprintf("%.4g Gb/s of %.4g", b.Gbps, b.Ceiling), b.Results[0].Origin())
			h.Advice = []fix.Step{fix.Advice("check ECN, PFC and drops on its switch port, and see that `rocectl test pairs` passes")}
			hits = append(hits, h)
		}
	}
	return hits
}

// Hits reports the culprits of a collective or, with none, the hosts of its first bad run.
func (t *AllToAll) Hits(trials []*Trial, culprits []string) (hits []*rules.Hit) {
	report := func(host string, trial *Trial, slow, failed string, advice fix.Step) {
		h := newHit("bandwidth-low", fabric.Place{Device: host}, slow, fmt.Sprintf("%.4g GB/s against %.4g", BusGBps(trial.Run), trial.Best), trial.Run.Origin)
		if failure := trial.Run.Failure; failure != nil {
			h = newHit("benchmark-failed", h.Place, failed, describeFailure(failure), failure.Origin)
		} else if trial.Run.Wrong > 0 {
			h = newHit("benchmark-failed", h.Place, failed, "it received wrong values", trial.Run.Origin)
		} else {
			h.Evidence = []*fabric.Origin{trial.Run.Rows[len(trial.Run.Rows)-1].Origin}
		}
		h.Advice, h.Sure = []fix.Step{advice}, slices.Contains(culprits, host)
		hits = append(hits, h)
	}
	bad := slices.DeleteFunc(slices.Clone(trials), func(trial *Trial) bool { return !trial.Slow })
	for _, host := range culprits {
		for _, trial := range slices.Backward(bad) {
			if slices.Contains(trial.Run.Hosts, host) {
				report(host, trial, "the collective is slow with this host, and not without", "the collective fails with this host, and not without",
					fix.Advice("drain it, and compare its settings with its peers'").Run("rocectl diagnose -w HOSTS"))
				break
			}
		}
	}
	if len(hits) == 0 && len(bad) > 0 {
		advice := fix.Advice("search for the slow host").Run("rocectl test alltoall --bisect -w HOSTS")
		if t.Bisect {
			advice = fix.Advice("no one host explains it: look at the switches between them").Run("rocectl test pairs -w HOSTS")
		}
		for _, host := range bad[0].Run.Hosts {
			report(host, bad[0], "the collective is slow on these hosts", "the collective fails on these hosts", advice)
		}
	}
	return hits
}
