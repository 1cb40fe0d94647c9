package rules

import (
	"cmp"
	"slices"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// A run is low below these shares of the best like run and of its links' ceiling.
const (
	ofBestRun = 0.85
	ofCeiling = 0.75
)

// Both tools print two decimals, and below leastCompared a run measures latency, which differs from run to run.
const (
	lastDigit     = 0.01
	leastCompared = 64 * roce.KiB
)

// The least message sizes at which bandwidth, not latency, limits a run.
var largeMessage = map[fabric.Tool]roce.Bytes{fabric.Perftest: 64 * roce.KiB, fabric.NCCLTests: 512 * roce.MiB}

// run is a benchmark's result at its largest message.
type run struct {
	*fabric.Benchmark
	row  fabric.BenchmarkRow
	rate float64 // in Gb/s for perftest, and GB/s of bus bandwidth for nccl-tests
}

// likeRuns are those that should give the same result.
type likeRuns struct {
	test         string
	ranks, hosts int
	size         roce.Bytes
	speed        roce.Speed
}

var bandwidthLow = &Rule{
	ID: "bandwidth-low", Severity: Warning, Summary: "ran a benchmark below what its links allow",
	Doc: `A benchmark's largest message is compared with the best run of the same test, ranks and size, and with the goodput of its links and their PCIe slots.
Below 85% of the first or 75% of the second it is low. Messages under 64 KiB are not judged. nccl-tests is held to the links from 512 MiB, and not on one host.
It is an effect: diagnose looks for the fault behind it. A pair test that passes does not clear the fabric, as QoS faults show only under congestion.`,
	Shows: Slow,
	Check: func(p *Pass) {
		var runs []run
		best := map[likeRuns]run{}
		for _, b := range p.Snapshot.Benchmarks {
			if len(b.Rows) == 0 {
				continue
			}
			row := slices.MaxFunc(b.Rows, func(x, y fabric.BenchmarkRow) int { return cmp.Compare(x.Size, y.Size) })
			if r := (run{b, row, cmp.Or(row.BusGBps, row.Gbps)}); r.rate > 0 {
				if runs = append(runs, r); r.rate > best[p.like(r)].rate {
					best[p.like(r)] = r
				}
			}
		}
		for _, r := range runs {
			unit := map[fabric.Tool]string{fabric.Perftest: "Gb/s", fabric.NCCLTests: "GB/s"}[r.Tool]
			top, ceiling := best[p.like(r)], p.ceiling(r)
			var h *Hit
			switch {
			case r.rate+lastDigit < ofBestRun*top.rate && r.row.Size >= leastCompared:
				h = p.reportRun(r.Benchmark, "%s is slower than a like run", r.Tool).detail("%.4g %s against %.4g", r.rate, unit, top.rate).because(r.row.Origin, top.row.Origin)
			case r.rate < ofCeiling*ceiling && r.row.Size >= largeMessage[r.Tool]:
				h = p.reportRun(r.Benchmark, "%s is slower than its links allow", r.Tool).detail("%.4g %s of %.4g", r.rate, unit, ceiling).because(r.row.Origin)
			default:
				continue
			}
			h.suspect(true).next("rocectl diagnose --interval 10s on its hosts, while it runs").
				advise(fix.Advice("find the slow node by running the test on halves of the hosts").Run("rocectl test alltoall --help"))
			if r.Tool == fabric.NCCLTests && len(r.Hosts) > 0 { // every rank runs at the pace of the slowest
				h.Place, h.Port = fabric.Place{Device: r.Hosts[0]}, nil
				for _, host := range r.Hosts[1:] {
					other := *h
					other.Place.Device, p.hits = host, append(p.hits, &other)
				}
			}
		}
	},
}

func (p *Pass) like(r run) likeRuns {
	key := likeRuns{test: string(r.Tool) + r.Test, ranks: r.Ranks, hosts: len(r.Hosts), size: r.row.Size}
	if port := p.runPort(r.Benchmark); port != nil && r.Tool == fabric.Perftest {
		key.speed = baseline.Speed.Want(p.Baseline, port).Value
	}
	return key
}

// ceiling returns the most that a run's links allow, or 0 if that is unknown.
func (p *Pass) ceiling(r run) float64 {
	if r.Tool == fabric.Perftest {
		port := p.runPort(r.Benchmark)
		if port == nil {
			return 0
		}
		return withinPCI(port, roce.Goodput(port.Speed().Value, cmp.Or(r.MTU, roce.MaxPayload), roce.Encapsulation{}))
	}
	// A ring crosses each of a host's NICs once, so its bus bandwidth is at best their sum.
	if len(r.Hosts) < 2 || !slices.Contains([]string{"all_reduce", "all_gather", "reduce_scatter"}, r.Test) {
		return 0
	}
	var gbps float64
	if d := p.Snapshot.Device(r.Hosts[0]); d != nil {
		nics := slices.DeleteFunc(slices.Clone(d.Ports()), func(port *fabric.Port) bool { return !p.Role(port).Carries() })
		for _, port := range nics[:min(len(nics), r.Ranks/len(r.Hosts))] {
			gbps += withinPCI(port, roce.Goodput(baseline.Speed.Want(p.Baseline, port).Value, roce.MaxPayload, roce.Encapsulation{}))
		}
	}
	return gbps / 8
}
