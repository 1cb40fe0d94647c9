package workload_test

import (
	"math"
	"strings"
	"testing"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/scenario"
	"rocectl/internal/twin/workload"
)

// run plays a job on four hosts of two GPUs each, in two units.
func run(t *testing.T, job string, sets ...string) *twin.Result {
	t.Helper()
	text := "version: 1\nprofile: spectrum-x\ntopology: {kind: rail, units: 2, hosts: 2, rails: 2, spines: 2}\njobs: [" + job + "]"
	s, err := scenario.Read("jobs", strings.NewReader(text), sets...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := twin.Run(t.Context(), s.Experiments[0])
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestBytesAndBusBandwidth(t *testing.T) {
	const size = 8_000_000
	for job, want := range map[string]struct {
		bytes     int64
		busFactor float64
	}{
		"kind: permutation":                {8 * size, 0},
		"kind: incast":                     {6 * size, 0},
		"kind: incast, rails: [1]":         {3 * size, 0},
		"kind: allreduce":                  {4 * 2 * size * 7 / 8, 2 * 7.0 / 8},
		"kind: allreduce, qps: 3":          {4 * 2 * size * 7 / 8, 2 * 7.0 / 8},
		"kind: alltoall":                   {8 * size * 6 / 8, 7.0 / 8},
		"kind: alltoall, cross_rail: true": {8 * size * 6 / 8, 7.0 / 8},
	} {
		r := run(t, "{bytes: 8MB, steps: 2, compute: 1ms, "+job+"}")
		j := r.Jobs[0]
		bus := want.busFactor * size / (j.Elapsed/2 - engine.Millisecond).Seconds() / 1e9
		if r.Stats.AcknowledgedBytes != 2*want.bytes || math.Abs(j.BusBandwidth-bus) > 0.01 || j.Steps.Count != 2 || j.State != workload.Completed {
			t.Errorf("%s: moved %d bytes, want %d; bus bandwidth %.2f, want %.2f", job, r.Stats.AcknowledgedBytes, 2*want.bytes, j.BusBandwidth, bus)
		}
	}
}

func TestSlowNVLinkBoundsCollectives(t *testing.T) {
	for kind, want := range map[string]float64{"allreduce": 10, "alltoall": 10 * 7.0 / 4} {
		if got := run(t, "{bytes: 8MB, kind: "+kind+"}", "nic.nvlink=80G").Jobs[0].BusBandwidth; got > want || got < 0.95*want {
			t.Errorf("%s: %.2f GB/s, want just under %.2f", kind, got, want)
		}
	}
}

func TestPermutationLeavesTheLeaf(t *testing.T) {
	for _, seed := range []string{"1", "2", "3", "4", "5"} {
		r, receivers := run(t, "{kind: permutation, bytes: 1}", "seed="+seed), map[engine.End]bool{}
		for _, f := range r.Jobs[0].Flows {
			if receivers[f.To] = true; r.Port(f.From).Peer.Node == r.Port(f.To).Peer.Node {
				t.Errorf("seed %s: %s sends to %s", seed, f.From, f.To)
			}
		}
		if len(receivers) != 8 {
			t.Errorf("seed %s: %d receivers", seed, len(receivers))
		}
	}
}

func TestFailedLinks(t *testing.T) {
	const ring = "{kind: allreduce, bytes: 1MB}"
	if r := run(t, ring, "links=[{from: spine01, down: true}]"); !r.OK() || r.Stats.Drops != 0 {
		t.Errorf("with a spine down: %+v", r.Jobs[0])
	}
	j := run(t, ring, `links=[{from: "su1-n02:mlx5_1/1", down: true}]`).Jobs[0]
	if j.State != workload.Failed || j.BusBandwidth != 0 || j.Failures[0].From.Node != "su1-n02" {
		t.Errorf("with a NIC down: %+v", j)
	}
}
