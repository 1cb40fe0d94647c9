package traffic

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"rocectl/internal/collect/remote"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/model/fabric"
)

const (
	// maxSenders is the most hosts that send to one at once.
	maxSenders = 256
	// fairShare is how much of the median sender's bandwidth each must get. Congestion control is only roughly fair.
	fairShare = 0.25
)

// Incast is a plan for sending from many hosts to one, a rail at a time.
type Incast struct {
	Perftest

	NICs    []*NIC
	Bursts  [][]Pair // each has one receiver
	Skipped []*fabric.Problem
}

// Burst is what the senders to one NIC measured.
type Burst struct {
	To      *NIC
	Results []*Result
	// Gbps is their sum, and Ceiling the most that it could be, or 0 if that is unknown.
	Gbps, Ceiling float64
	// Low says that every sender gave a result, and that the sum is too small.
	Low bool
}

// Plan has every other host send to target. It sends nothing.
func (t *Incast) Plan(b *baseline.Baseline, s Selection, target string) error {
	if target = remote.DeviceName(target); !slices.ContainsFunc(s.Hosts, func(login string) bool { return remote.DeviceName(login) == target }) {
		return fmt.Errorf("the receiver, %s, is not one of the hosts", target)
	}
	if len(s.Hosts) > maxSenders+1 {
		return fmt.Errorf("%d hosts are over the limit of %d senders and a receiver", len(s.Hosts), maxSenders)
	}
	var nics []*NIC
	nics, t.Skipped = s.nics(b)
	rails := byRail(nics)
	for _, number := range slices.Sorted(maps.Keys(rails)) {
		rail := rails[number]
		at := slices.IndexFunc(rail, func(n *NIC) bool { return n.Host == target })
		if at < 0 || len(rail) == 1 {
			t.Skipped = append(t.Skipped, notTested(target, "the rail of %s was not tested: it needs a usable NIC here and on a sender", rail[0]))
			continue
		}
		var burst []Pair
		for _, n := range slices.Delete(slices.Clone(rail), at, at+1) {
			burst = append(burst, Pair{n, rail[at]})
		}
		t.Bursts, t.NICs = append(t.Bursts, burst), append(t.NICs, rail...)
	}
	if len(t.Bursts) == 0 {
		return nothingToTest(slices.Concat(b.Snapshot.Problems, t.Skipped))
	}
	return nil
}

// Run runs the bursts. What ctx leaves no time for is NotRun.
func (t *Incast) Run(ctx context.Context, progress func(string)) (bursts []*Burst) {
	for i, pairs := range t.Bursts {
		progress(fmt.Sprintf("rail %d of %d", i+1, len(t.Bursts)))
		b := &Burst{To: pairs[0].To}
		for j, o := range t.run(ctx, t.bandwidth(), pairs...) {
			b.Results = append(b.Results, t.conclude(ctx, pairs[j], o))
		}
		t.judge(b)
		bursts = append(bursts, b)
	}
	return bursts
}

func (t *Incast) judge(b *Burst) {
	usual, n := typical(b.Results, (*Result).Gbps)
	offered := 0.0
	for _, r := range b.Results {
		b.Gbps, b.Ceiling, offered = b.Gbps+r.Gbps(), max(b.Ceiling, r.ceilingAt(b.To)), offered+r.Ceiling()
		if r.Verdict == Passed && n >= 2 && r.Gbps() < usual*fairShare {
			r.Verdict, r.Reason = Slow, fmt.Sprintf("%.4g Gb/s under congestion, where other senders get %.4g", r.Gbps(), usual)
		}
	}
	b.Ceiling = min(b.Ceiling, offered)
	b.Low = n == len(b.Results) && b.Gbps < b.Ceiling*t.MinPercent/100
}
