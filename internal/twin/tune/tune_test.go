package tune

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/scenario"
	"rocectl/internal/twin/workload"
)

// In twoIntoOne, marking starts far too early and the senders all but stop.
const twoIntoOne = `
version: 1
topology: {kind: star, hosts: 3, speed: 400G}
switch: {ecn: {min: 5KB, max: 20KB}}
jobs: [{kind: incast, bytes: 2MiB}]
`

func read(t *testing.T, sets ...string) []twin.Experiment {
	t.Helper()
	s, err := scenario.Read("test.yaml", strings.NewReader(twoIntoOne), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s.Experiments
}

func problem(t *testing.T, sets ...string) Problem {
	t.Helper()
	return Problem{Workloads: read(t, sets...), Goal: Throughput, Trials: 32}
}

func run(t *testing.T, p Problem) *Result {
	t.Helper()
	r, err := Run(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestImprovesPoorSettings(t *testing.T) {
	p := problem(t)
	r := run(t, p)
	if r.Verdict != Improved || r.Fresh.Winner.Throughput.Min <= r.Fresh.Present.Throughput.Max {
		t.Fatalf("%s %q: %+v", r.Verdict, r.Because, r.Fresh)
	}
	for _, seed := range slices.Concat(r.Fresh.Seeds, r.HeldOut.Seeds) {
		if slices.Contains(r.SearchSeeds, seed) {
			t.Errorf("seed %d was searched and confirmed on", seed)
		}
	}

	// The change, typed into the scenario, gives the figure that was reported.
	var qos struct{ ECN, DCQCN json.RawMessage }
	if text, err := json.Marshal(r.Change); err != nil || json.Unmarshal(text, &qos) != nil {
		t.Fatal(err)
	}
	sets := []string{"seed=6", "seeds=8"}
	for key, value := range map[string]json.RawMessage{"switch.ecn=": qos.ECN, "nic.mlx5=": qos.DCQCN} {
		if value != nil {
			sets = append(sets, key+strings.ReplaceAll(string(value), ":", ": "))
		}
	}
	results, err := twin.Batch{}.Run(t.Context(), read(t, sets...))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := twin.Summarise(results)[0].Jobs[0].GoodputGbps.Mean, r.Fresh.Winner.Throughput.Mean; got < want*0.9999 || got > want*1.0001 {
		t.Errorf("%q gives %.2f Gb/s, and tune reported %.2f", sets, got, want)
	}

	p.Workers = 1
	first, _ := json.Marshal(r)
	if again, _ := json.Marshal(run(t, p)); string(first) != string(again) {
		t.Error("one worker gave another result")
	}
}

func TestLatencyGoal(t *testing.T) {
	p := problem(t, "switch.ecn={min: 2MB, max: 3MB}", "topology.speed=25G", "topology.hosts=5", "jobs.0.bytes=6MiB")
	p.Goal, p.Trials = Latency, 24
	p.HeldOut = &read(t, "switch.ecn={min: 2MB, max: 3MB}", "jobs.0.kind=permutation")[0]
	r := run(t, p)
	if r.Verdict != Improved || r.Fresh.Winner.Latency.Max >= r.Fresh.Present.Latency.Min {
		t.Fatalf("%s %q: %+v", r.Verdict, r.Because, r.Fresh)
	}
	if !strings.Contains(strings.Join(r.Notes, " "), "Nothing was marked in the held-out workload") {
		t.Errorf("an idle held-out workload gave the notes %q", r.Notes)
	}
}

// With a small buffer, a lone ingress pauses at about 200 KB. The simulator, not the formula, is the judge.
func TestEverySettingMarksBeforeItPauses(t *testing.T) {
	sets := []string{"switch.buffer=2MiB", "switch.ecn={min: 150KB, max: 1500KB}"}
	r := run(t, problem(t, sets...))
	if !strings.Contains(strings.Join(r.Notes, " "), "can pause or drop before they mark") || len(r.Trials) < 20 {
		t.Errorf("%d trials, notes %q", len(r.Trials), r.Notes)
	}
	lone := read(t, append(sets, "nic.cc=none", "jobs=[{flows: [{from: h2, to: h1, bytes: 4MB}]}]", "links=[{from: h1, speed: 100G}]", "topology.delay=1ns")...)[0]
	result, err := twin.Run(t.Context(), lone)
	if err != nil || result.Stats.PauseFrames == 0 {
		t.Fatal(err, "or no pause")
	}
	pausedAt := int64(result.Port(engine.End{Node: "sw1", Port: "swp1"}).PeakQueue)
	for _, trial := range r.Trials[1:] {
		if s := trial.Settings; s[ECNMin] >= s[ECNMax] || s[ECNMax] > pausedAt {
			t.Errorf("%v was tried, and the queue pauses at %d", s, pausedAt)
		}
	}
}

func TestNothingBeatsAnIdleFabric(t *testing.T) {
	r := run(t, problem(t, "jobs.0.kind=permutation", "jobs.0.bytes=256KiB", "switch.ecn={min: 150KB, max: 1500KB}"))
	if r.Verdict != NothingBetter || r.Change != nil || r.Guard == "" {
		t.Errorf("%s, change %v, guard %q", r.Verdict, r.Change, r.Guard)
	}
}

// What speeds two senders up lets thirty fill the buffer.
func TestHeldOutWorkloadCanRefuseTheWinner(t *testing.T) {
	p := problem(t)
	p.HeldOut = &read(t, "topology.hosts=31", "topology.speed=100G", "jobs.0.bytes=512KiB", "jobs.0.steps=4")[0]
	if r := run(t, p); r.Verdict != Unconfirmed || r.Change != nil || r.Fresh.GainPercent <= r.Fresh.SpreadPercent {
		t.Errorf("%s %q: %+v", r.Verdict, r.Because, r.HeldOut)
	}
}

func TestNothingToTune(t *testing.T) {
	for set, want := range map[string]string{
		"profile=spectrum-x":         "DCQCN is off on Spectrum-X",
		"profile=infiniband":         "no congestion control",
		"switch.ecn.priorities=none": "turn ECN on",
	} {
		r := run(t, problem(t, set))
		text, _ := json.Marshal(r)
		if r.Verdict != NothingToTune || !strings.Contains(r.Because[0], want) || strings.Contains(string(text), "rpg_") {
			t.Errorf("%s: %s", set, text)
		}
	}
}

func TestThePapersDCQCNGetsOnlyThresholds(t *testing.T) {
	p := problem(t, "nic.cc=dcqcn")
	p.Trials = 4
	if text, _ := json.Marshal(run(t, p)); strings.Contains(string(text), `"dcqcn"`) || !strings.Contains(string(text), `"trials"`) {
		t.Errorf("got %s", text)
	}
}

func TestRefusals(t *testing.T) {
	for want, p := range map[string]Problem{
		"must share them":   problem(t, "sweep={switch.ecn.min: [5KB, 10KB]}"),
		"does not complete": problem(t, "links=[{from: h2, down: true}]"),
		"trials must be":    {Goal: Throughput},
	} {
		if _, err := Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHeldOutDiffersFromAllThatIsSearched(t *testing.T) {
	for _, jobs := range []string{
		"[{kind: allreduce, bytes: 1MiB}]", "[{kind: alltoall, bytes: 1MiB}]", "[{flows: [{from: h1, to: h2, bytes: 1MB}]}]",
		"[{kind: alltoall, bytes: 1MiB}, {kind: incast, bytes: 1MiB, qps: 2}]",
	} {
		searched := read(t, "topology.hosts=8", "jobs="+jobs)
		added, guardErr := guards(searched)
		other, err := heldOut(searched)
		if err != nil || guardErr != nil {
			t.Fatal(err, guardErr)
		}
		searched = append(searched, added...)
		alike := func(j workload.Job) bool {
			return j.Kind == other.Jobs[0].Kind && j.QueuePairs == other.Jobs[0].QueuePairs
		}
		if !hasKind(searched, workload.Incast) || slices.ContainsFunc(searched, func(e twin.Experiment) bool { return slices.ContainsFunc(e.Jobs, alike) }) {
			t.Errorf("%s is confirmed on %s", jobs, other.Variant)
		}
	}
}

func TestReplaysShowTheSamePortsBeforeAndAfter(t *testing.T) {
	p := problem(t)
	p.Replay = true
	r := run(t, p)
	if len(r.Replays) != 2 || r.Replays[0].HeldOut || !r.Replays[1].HeldOut {
		t.Fatalf("want the searched workload and then the held-out one, got %+v", r.Replays)
	}
	present, winner := r.Replays[0].Runs[0], r.Replays[0].Runs[1]
	if present.Seed != r.Fresh.Seeds[0] || winner.Seed != present.Seed || winner.Elapsed >= present.Elapsed {
		t.Errorf("seed %d took %v, and with the winner seed %d took %v", present.Seed, present.Elapsed, winner.Seed, winner.Elapsed)
	}
	same := func(a, b engine.PortReport) bool { return a.End == b.End && a.Series != nil && b.Series != nil }
	if !slices.EqualFunc(present.Ports, winner.Ports, same) || present.Ports[0].End != (engine.End{Node: "sw1", Port: "swp1"}) {
		t.Errorf("the ports are %v and %v", present.Ports, winner.Ports)
	}
}
