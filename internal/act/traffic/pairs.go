package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/model/fabric"
)

const (
	// peerShare is how much of its peers' median bandwidth a pair must reach.
	peerShare = 0.85
	// fewestPeers is how many like results make a median worth comparing with.
	fewestPeers = 4
)

// Pairs is a plan for testing every NIC with one partner, in both directions.
type Pairs struct {
	Perftest

	NICs    []*NIC
	Rounds  []Round
	Skipped []*fabric.Problem
}

// Plan chooses the pairs. It sends nothing.
func (t *Pairs) Plan(b *baseline.Baseline, s Selection) error {
	var alone []*NIC
	t.NICs, t.Skipped = s.nics(b)
	t.Rounds, alone = planRounds(t.NICs)
	for _, n := range alone {
		t.Skipped = append(t.Skipped, notTested(n.Host, "%s was not tested: no other host has a usable NIC on its rail", n.Port.Name))
	}
	if t.NICs = slices.DeleteFunc(t.NICs, func(n *NIC) bool { return slices.Contains(alone, n) }); len(t.NICs) == 0 {
		return nothingToTest(slices.Concat(b.Snapshot.Problems, t.Skipped))
	}
	return nil
}

func notTested(host, format string, args ...any) *fabric.Problem {
	return &fabric.Problem{Kind: fabric.Missing, Device: host, Message: fmt.Sprintf(format, args...)}
}

func nothingToTest(skipped []*fabric.Problem) error {
	errs := []error{errors.New("there is nothing to test: it takes two hosts with a usable RoCE port on one rail")}
	for _, p := range skipped[:min(len(skipped), 8)] {
		errs = append(errs, errors.New(p.String()))
	}
	return errors.Join(errs...)
}

// Run runs the rounds, and then rechecks the bad pairs. What ctx leaves no time for is NotRun.
func (t *Pairs) Run(ctx context.Context, progress func(string)) []*Result {
	var results []*Result
	for i, round := range t.Rounds {
		progress(fmt.Sprintf("round %d of %d", i+1, len(t.Rounds)))
		results = append(results, t.runRound(ctx, round, i%2 == 0)...) // a round trip is the same from both ends
	}
	first := slices.Clone(results)
	t.judge(results, first)
	rechecks := schedule(planRechecks(first))
	for i, round := range rechecks {
		if ctx.Err() != nil {
			break
		}
		progress(fmt.Sprintf("recheck %d of %d", i+1, len(rechecks)))
		again := t.runRound(ctx, round, false)
		for _, r := range again {
			r.Recheck = true
		}
		t.judge(again, first)
		results = append(results, again...)
	}
	return results
}

func (t *Pairs) runRound(ctx context.Context, round Round, latency bool) []*Result {
	results := make([]*Result, len(round))
	for i, p := range round {
		results[i] = &Result{Pair: p}
	}
	each(results, func(r *Result) { *r = *t.conclude(ctx, r.Pair, t.run(ctx, t.bandwidth(), r.Pair)[0]) })
	each(results, func(r *Result) { // after all of the load, which would queue in front of it
		if latency && r.Gbps() > 0 {
			r.Latency = t.run(ctx, t.latency(r.Pair), r.Pair)[0].run
		}
	})
	return results
}

// judge compares results with their ceilings, and with those peers that have the same ceiling.
func (t *Pairs) judge(results, peers []*Result) {
	byCeiling := map[float64][]*Result{}
	for _, peer := range peers {
		byCeiling[peer.Ceiling()] = append(byCeiling[peer.Ceiling()], peer)
	}
	for _, r := range results {
		usual, n := typical(byCeiling[r.Ceiling()], (*Result).Gbps)
		switch got := r.Gbps(); {
		case r.Verdict != Passed:
		case got < r.Ceiling()*t.MinPercent/100:
			r.Verdict, r.Reason = Slow, fmt.Sprintf("%.4g Gb/s is under %g%% of the ceiling of %.4g", got, t.MinPercent, r.Ceiling())
		case n >= fewestPeers && got < usual*peerShare:
			r.Verdict, r.Reason = Slow, fmt.Sprintf("%.4g Gb/s, where like pairs reach %.4g", got, usual)
		}
	}
}

// planRechecks runs each bad pair again with less around it, and each of its ends with a NIC that was in no bad pair.
// Where a rail has no such NIC there is nothing to learn.
func planRechecks(results []*Result) (pairs []Pair) {
	doubtful, good := map[*NIC]bool{}, map[int][]*NIC{}
	for _, r := range results {
		if r.Verdict != Passed {
			doubtful[r.From], doubtful[r.To] = true, true
		}
	}
	for _, r := range results {
		if !doubtful[r.From] {
			good[r.From.Rail] = append(good[r.From.Rail], r.From)
		}
	}
	for _, r := range results {
		if partners := good[r.From.Rail]; r.bad() && len(partners) > 0 {
			pick := func(n int) *NIC { return partners[(len(pairs)+n)%len(partners)] }
			pairs = append(pairs, Pair{r.From, pick(0)}, Pair{pick(1), r.To}, r.Pair)
		}
	}
	return pairs
}
