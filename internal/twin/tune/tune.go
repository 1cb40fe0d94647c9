package tune

import (
	"context"
	"fmt"
	"slices"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
)

// Limits on a problem.
const (
	DefaultTrials = 128
	maxTrials     = 4096
	maxWorkloads  = 16
)

// Problem is a fabric and what it must carry.
type Problem struct {
	// Workloads are searched together. Their networks hold the present settings, and the first one's seed is the first used.
	Workloads []twin.Experiment
	// HeldOut confirms the winner. If nil, one is made up.
	HeldOut *twin.Experiment
	// SpectrumX says that the fabric is meant to run without DCQCN, even if its NICs were found running it.
	SpectrumX bool
	Goal      Goal
	Trials    int
	Replay    bool                // fill in the result's Replays
	Workers   int                 // 0 means one per core
	Progress  func(share float64) // if set, hears how much is done, from one goroutine at a time
}

// Verdict is what came of a search.
type Verdict string

// The verdicts. Only Improved comes with a change.
const (
	Improved      Verdict = "improved"
	Unconfirmed   Verdict = "unconfirmed" // the search's winner failed on fresh seeds or the held-out workload
	NothingBetter Verdict = "nothing-better"
	NothingToTune Verdict = "nothing-to-tune"
)

// Result is a search and its confirmation.
type Result struct {
	Goal    Goal     `json:"goal"`
	Verdict Verdict  `json:"verdict"`
	Because []string `json:"because,omitempty"` // why there is no change
	Notes   []string `json:"notes,omitempty"`
	Present Settings `json:"present,omitzero"` // of most ports
	// Change is what to set under the design's qos.
	Change *Settings `json:"change,omitempty"`
	// The bounds of mark-before-pause on the two thresholds.
	MostMin roce.Bytes `json:"ecn_min_limit_bytes,omitempty"`
	MostMax roce.Bytes `json:"ecn_max_limit_bytes,omitempty"`
	// Guard is a workload that was added to the search, on which a setting only had to stay within the limits.
	Guard string `json:"guard,omitempty"`
	// Winner is what Fresh and HeldOut compare with Present.
	Winner      *Settings   `json:"winner,omitempty"`
	Fresh       *Comparison `json:"fresh_seeds,omitempty"`
	HeldOut     *Comparison `json:"held_out,omitempty"`
	SearchSeeds []uint64    `json:"search_seeds,omitempty"`
	Trials      []Trial     `json:"trials,omitempty"` // the present settings first
	Replays     []Replay    `json:"-"`
}

// Comparison is the winner beside the present settings, on seeds that the search did not use.
type Comparison struct {
	Workload string   `json:"workload,omitempty"`
	Seeds    []uint64 `json:"seeds"`
	Present  Figures  `json:"present"`
	Winner   Figures  `json:"winner"`
	// The goal's gain and the wider of its two ranges over seeds, both against its present mean.
	GainPercent   float64 `json:"gain_percent"`
	SpreadPercent float64 `json:"spread_percent"`
}

func (p *Problem) validate() error {
	switch {
	case p.Goal != Throughput && p.Goal != Latency:
		return fmt.Errorf("unknown goal %q: use throughput or latency", p.Goal)
	case p.Trials < 1 || p.Trials > maxTrials:
		return fmt.Errorf("trials must be from 1 to %d", maxTrials)
	case len(p.Workloads) < 1 || len(p.Workloads) > maxWorkloads:
		return fmt.Errorf("there are %d workloads to search, and there must be from 1 to %d", len(p.Workloads), maxWorkloads)
	}
	return nil
}

// Run searches and confirms. Finding nothing is a Result, not an error.
func Run(ctx context.Context, p Problem) (*Result, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	r := &Result{Goal: p.Goal, Verdict: NothingToTune}
	room, err := r.inspect(p)
	if err != nil || len(r.Because) > 0 {
		return r, err
	}
	if p.HeldOut == nil {
		made, err := heldOut(p.Workloads)
		if err != nil {
			return nil, err
		}
		p.HeldOut = &made
	}
	guards, err := guards(p.Workloads)
	if err != nil {
		return nil, err
	}
	for _, e := range guards {
		r.Guard = e.Variant
	}
	t := newTuner(p, r, room, guards)
	if err = t.run(ctx); err == nil && p.Replay {
		err = t.replay(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// inspect finds the present settings and the room for thresholds, or says in Because that there is nothing to tune.
func (r *Result) inspect(p Problem) (engine.Room, error) {
	workloads := slices.Clip(p.Workloads)
	if p.HeldOut != nil {
		workloads = append(workloads, *p.HeldOut)
	}
	room := engine.Room{Alone: engine.MaxBuffer, Crowded: engine.MaxBuffer}
	found := surveyOf(workloads[0].Network)
	var marks bool
	for _, e := range workloads {
		if own := surveyOf(e.Network); own.settings() != found.settings() || own.control.Winner != found.control.Winner {
			return room, fmt.Errorf("%q and %q differ in the settings to be tuned; workloads must share them", workloads[0].Variant, e.Variant)
		}
		sim, err := engine.New(e.Network, engine.Options{})
		if err != nil {
			return room, err
		}
		if its, ok := sim.MarkingRoom(); ok {
			room, marks = engine.Room{Alone: min(room.Alone, its.Alone), Crowded: min(room.Crowded, its.Crowded)}, true
		}
	}
	switch control := found.control.Winner; {
	case p.SpectrumX || control == engine.ControlSwift:
		r.Because = []string{"DCQCN is off on Spectrum-X, so it has no values to tune. The control law that replaces it is not public, and the twin's stand-in hears no ECN marks"}
	case control != engine.ControlMLX5 && control != engine.ControlDCQCN:
		r.Because = []string{"the NICs run no congestion control, so no threshold has an effect"}
	case !marks:
		r.Because = []string{"no switch queue marks, so DCQCN never acts: turn ECN on first"}
	default:
		r.Present, r.MostMin, r.MostMax = found.settings(), room.Crowded, room.Alone
		r.note(control == engine.ControlDCQCN, "Only ECN was searched: the paper's DCQCN has no NIC to set. Use cc: mlx5 to search the NICs' parameters too.")
		r.note(!found.curve.Unanimous() || !found.mlx5.Unanimous(), "Ports differ in these settings. The commonest are shown, and a change is simulated on all ports.")
	}
	return room, nil
}

func (r *Result) note(applies bool, text string) {
	if applies {
		r.Notes = append(r.Notes, text)
	}
}
