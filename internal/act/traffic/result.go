package traffic

import (
	"cmp"
	"context"
	"fmt"

	"rocectl/internal/base/stat"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Verdict is what became of one direction between two NICs.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "ok"
	Slow   Verdict = "slow"
	TooBig Verdict = "too-big" // small packets arrive and full ones do not
	Failed Verdict = "failed"
	NotRun Verdict = "not-run"
)

// Result is what was measured in one direction between two NICs.
type Result struct {
	Pair
	Verdict Verdict
	Reason  string // for any verdict but Passed
	// Bandwidth is nil if the pair was not run, and Latency also where the other direction measured it.
	Bandwidth, Latency *fabric.Benchmark
	// Recheck marks a run that was added to find which end of a bad pair is at fault.
	Recheck bool
}

func (r *Result) bad() bool { return r.Verdict != Passed && r.Verdict != NotRun }

// Gbps returns the bandwidth, or 0 if there is none.
func (r *Result) Gbps() float64 { return firstRow(r.Bandwidth).Gbps }

// Microseconds returns the typical latency, or 0 if there is none.
func (r *Result) Microseconds() float64 { return firstRow(r.Latency).Microseconds }

func firstRow(run *fabric.Benchmark) fabric.BenchmarkRow {
	if run == nil || len(run.Rows) == 0 {
		return fabric.BenchmarkRow{}
	}
	return run.Rows[0]
}

// Origin returns the line of perftest's output that the verdict rests on.
func (r *Result) Origin() *fabric.Origin {
	if r.Bandwidth.Failure != nil {
		return r.Bandwidth.Failure.Origin
	}
	return firstRow(r.Bandwidth).Origin
}

// payload returns the RDMA MTU that perftest settled on.
func (r *Result) payload() roce.MTU {
	if r.Bandwidth != nil && r.Bandwidth.MTU > 0 {
		return r.Bandwidth.MTU
	}
	return cmp.Or(min(r.From.Port.Payload().Value, r.To.Port.Payload().Value), roce.MaxPayload)
}

// Ceiling returns the most payload, in Gb/s, that the slower of the two links can carry; 0 if a speed is unknown.
func (r *Result) Ceiling() float64 { return min(r.ceilingAt(r.From), r.ceilingAt(r.To)) }

func (r *Result) ceilingAt(n *NIC) float64 {
	wrapping := roce.Encapsulation{IPv6: !n.GID.Addr.Is4(), VLAN: n.Port.Netdev.Type.Value == fabric.VLAN}
	return roce.Goodput(n.Port.Speed().Value, r.payload(), wrapping)
}

// conclude turns a run into a result. A failure is followed by two short runs that differ only in the size of their packets.
func (t *Perftest) conclude(ctx context.Context, p Pair, o outcome) *Result {
	r := &Result{Pair: p, Verdict: Passed, Bandwidth: o.run}
	if o.err != nil {
		r.Verdict, r.Reason = NotRun, o.err.Error()
	}
	if o.run == nil || o.passed() {
		return r
	}
	r.Verdict, r.Reason = Failed, describeFailure(o.run.Failure)
	if kind := o.run.Failure.Kind; kind != fabric.FailedTimeout && kind != fabric.FailedCompletion {
		return r
	}
	full, small := r.payload(), roce.MTU(1500).Payload()
	if full <= small {
		small = 256
	}
	if little := t.run(ctx, t.probe(small), p)[0]; little.passed() {
		if big := t.run(ctx, t.probe(full), p)[0]; big.passed() {
			r.Verdict, r.Reason = Slow, r.Reason+", though a few messages arrive"
		} else if big.err == nil {
			r.Verdict, r.Reason = TooBig, fmt.Sprintf("payloads of %d bytes arrive, and those of %d do not", small, full)
		}
	}
	return r
}

// Untested returns a problem for each reason for which planned pairs were not run.
func Untested(results []*Result) (problems []*fabric.Problem) {
	said := map[string]bool{}
	for _, r := range results {
		if r.Verdict == NotRun && !r.Recheck && !said[r.Reason] {
			said[r.Reason], problems = true, append(problems, notTested("", "not run: %s", r.Reason))
		}
	}
	return problems
}

func describeFailure(f *fabric.BenchmarkFailure) string {
	switch f.Kind {
	case fabric.FailedTimeout:
		return "it gave no result in time"
	case fabric.FailedCompletion:
		return fmt.Sprintf("a request failed with status %d", f.Status)
	case fabric.FailedConnect:
		return "the queue pairs could not connect"
	case fabric.FailedGIDFamily:
		return "one end has an IPv4 address and the other has not"
	}
	return "it failed"
}

// typical returns the median of the values above zero, and their number.
func typical(results []*Result, value func(*Result) float64) (float64, int) {
	var values []float64
	for _, r := range results {
		if v := value(r); v > 0 {
			values = append(values, v)
		}
	}
	return stat.Median(values), len(values)
}
