package traffic

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
)

// maxSlowNodes is how many slow nodes one bisection looks for. More than that is a fault of the fabric.
const maxSlowNodes = 4

var errFewHosts = errors.New("bisection needs at least 3 hosts: a slow pair cannot say which of the two is at fault")

// Measure runs a collective on some nodes and returns its bandwidth: 0 if it failed or hung.
// An error means that it could not be started, and ends the search.
type Measure func(nodes []string) (float64, error)

// Bisection searches for the nodes that slow a collective. Bandwidth depends on the number of nodes,
// so a node is only ever blamed by runs of one size.
type Bisection struct {
	Measure Measure
	// Slow reports whether a bandwidth is clearly less than the best of its size.
	Slow func(got, best float64) bool

	runs []trial
	best map[int]float64
}

type trial struct {
	nodes []string
	score float64
}

// Expect gives a healthy bandwidth for runs of a size, as from a baseline. The search needs none.
func (b *Bisection) Expect(size int, bandwidth float64) {
	if b.best == nil {
		b.best = map[int]float64{}
	}
	b.best[size] = max(b.best[size], bandwidth)
}

// BisectionRuns returns the runs that it takes to find one slow node of n.
func BisectionRuns(n int) int { return 2*bits.Len(uint(n-1)) + 2 }

// Find returns the slow nodes, or those found before an error. It needs three nodes or more.
func (b *Bisection) Find(nodes []string) (slow []string, err error) {
	if len(nodes) < 3 {
		return nil, errFewHosts
	}
	for pool := slices.Clone(nodes); len(pool) >= 3 && len(slow) < maxSlowNodes; {
		worse, better, err := b.halves(pool)
		if err != nil || b.cured(worse, slow) {
			return slow, err
		}
		pair, partners, err := b.descend(worse, better)
		if err != nil {
			return slow, err
		}
		found, err := b.convict(pair, partners)
		if slow = append(slow, found...); err != nil || len(found) == 0 {
			return slow, err
		}
		// The one of the pair that was cleared goes where the halves overlap: a slow node there would make them alike.
		pool = without(pool, pair)
		pool = slices.Insert(pool, len(pool)/2, without(pair, found)...)
	}
	return slow, nil
}

// cured reports whether the worse half of the remaining nodes is healthy. Two halves that are merely alike
// could each hold a slow node, so it must also beat a run that held one, of its size or one node more.
func (b *Bisection) cured(worse trial, slow []string) bool {
	return !b.isSlow(worse) && slices.ContainsFunc(b.runs, func(t trial) bool {
		more := len(t.nodes) - len(worse.nodes)
		return (more == 0 || more == 1) && len(without(t.nodes, slow)) < len(t.nodes) && b.Slow(t.score, worse.score)
	})
}

// descend follows the slower half down to a pair, even where the halves look alike: both may hold a slow node.
// It also returns partners to try the pair with, the likeliest to be healthy first.
func (b *Bisection) descend(worse, better trial) (pair, partners []string, err error) {
	var healthy, others []string
	for {
		others = slices.Concat(without(better.nodes, worse.nodes), others)
		if b.Slow(worse.score, better.score) {
			healthy = without(better.nodes, worse.nodes)[:1]
		}
		if len(worse.nodes) == 2 {
			others = without(others, healthy)
			return worse.nodes, slices.Concat(healthy, others[:min(len(others), 2)]), nil
		}
		if worse, better, err = b.halves(worse.nodes); err != nil {
			return nil, nil, err
		}
	}
}

// convict runs each of a pair with one partner after another, until one is slow with a partner that is not.
func (b *Bisection) convict(pair, partners []string) (slow []string, err error) {
	for i, partner := range partners {
		// The partners also run together, as both of the pair may be slow.
		for _, node := range slices.Concat(pair, partners[:min(i, 1)]) {
			if _, err := b.run([]string{node, partner}); err != nil {
				return nil, err
			}
		}
		if slow = slices.DeleteFunc(slices.Clone(pair), b.fastInAPair); len(slow) > 0 && b.fastInAPair(partner) {
			return slow, nil
		}
	}
	return nil, nil
}

func (b *Bisection) fastInAPair(node string) bool {
	return slices.ContainsFunc(b.runs, func(t trial) bool { return len(t.nodes) == 2 && slices.Contains(t.nodes, node) && !b.isSlow(t) })
}

func (b *Bisection) isSlow(t trial) bool {
	return t.score == 0 || b.Slow(t.score, b.best[len(t.nodes)])
}

// halves runs each half of the nodes. Of an odd number, the middle one is in both.
func (b *Bisection) halves(nodes []string) (worse, better trial, err error) {
	size := (len(nodes) + 1) / 2
	if worse, err = b.run(nodes[:size]); err == nil {
		better, err = b.run(nodes[len(nodes)-size:])
	}
	if better.score < worse.score {
		worse, better = better, worse
	}
	return worse, better, err
}

// run measures a set of nodes, once.
func (b *Bisection) run(nodes []string) (trial, error) {
	key := func(nodes []string) string { return strings.Join(slices.Sorted(slices.Values(nodes)), ",") }
	if i := slices.IndexFunc(b.runs, func(t trial) bool { return len(t.nodes) == len(nodes) && key(t.nodes) == key(nodes) }); i >= 0 {
		return b.runs[i], nil
	}
	score, err := b.Measure(nodes)
	if err != nil {
		return trial{}, err
	}
	b.runs = append(b.runs, trial{nodes, score})
	b.Expect(len(nodes), score)
	return trial{nodes, score}, nil
}

func without(nodes, others []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(others, node) })
}
