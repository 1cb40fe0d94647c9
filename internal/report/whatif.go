package report

import (
	"fmt"
	"slices"

	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/twin"
	"rocectl/internal/twin/mirror"
	"rocectl/internal/twin/whatif"
)

// WhatIf is one workload on several variants of the user's own fabric.
type WhatIf struct {
	*Sim
	Workload    mirror.Workload     `json:"workload"`
	Faults      []InjectedFault     `json:"faults,omitempty"`
	Differences []whatif.Difference `json:"differences,omitempty"`
	Assumptions []mirror.Assumption `json:"assumptions"` // of the first variant
}

// InjectedFault is a fault as it was asked for, and where it went.
type InjectedFault struct {
	Fault string         `json:"fault"`
	Where []fabric.Place `json:"where"`
}

// NewWhatIf summarises the results of a workload on variants of which first is the first.
func NewWhatIf(first *mirror.Model, w mirror.Workload, faults []InjectedFault, results []*twin.Result, verbose bool) *WhatIf {
	hosts, nics, switches := first.Size()
	title := fmt.Sprintf("The twin (hosts: %d, NICs: %d, switches: %d)", hosts, nics, switches)
	return &WhatIf{NewSim(title, results, verbose), w, faults, whatif.Differences(results), first.Assumptions}
}

// Print implements Document.
func (w *WhatIf) Print(p *Printer) {
	p.Line(Strong.Of("%s", w.Title), Faint.Of("  simulated"))
	p.Linef("Workload: %s", w.Workload)
	for _, f := range w.Faults {
		p.Linef("Fault: %s at %s", f.Fault, twinPlaces(f.Where, w.Verbose))
	}
	if len(w.Summary) == 0 {
		return
	}
	p.Line()
	summaries := slices.Clone(w.Summary)
	for i := range summaries {
		summaries[i].Jobs = summaries[i].Jobs[:1] // the others are its congestion
	}
	printSimSummary(p, summaries)
	if len(w.Differences) > 0 {
		p.Line()
	}
	for _, d := range w.Differences {
		p.Line(Strong.Of("%s: ", d.Variant), describeDifference(d))
	}
	for i, summary := range w.Summary {
		if w.Verbose || i == len(w.Summary)-1 {
			w.printRun(p, w.typical(summary.Variant), true)
		}
	}
	if w.Stats.CrossDrops > 0 {
		p.Line(Faint.Of("  A port's drops include best-effort traffic; the table at the top counts RoCE alone."))
	}
	p.Line()
	printAssumptions(p, w.Assumptions, w.Verbose)
}

func describeDifference(d whatif.Difference) Span {
	percent := fmt.Sprintf("%+.1f%%", d.Percent.Mean)
	if d.Seeds > 1 {
		percent += fmt.Sprintf(" (%+.1f%% to %+.1f%% over %d seeds)", d.Percent.Min, d.Percent.Max, d.Seeds)
	}
	switch d.Verdict {
	case whatif.Slower:
		return Bad.Of("slower than %s, bandwidth %s", d.Against, percent)
	case whatif.Faster:
		return Good.Of("faster than %s, bandwidth %s", d.Against, percent)
	case whatif.Unclear:
		return Doubtful.Of("the seeds disagree, so run more: bandwidth %s against %s", percent, d.Against)
	case whatif.Fails:
		return Bad.Of("the job fails, and completes %s", d.Against)
	case whatif.Recovers:
		return Good.Of("the job completes, and fails %s", d.Against)
	case whatif.Broken:
		return Bad.Of("the job fails, and fails %s too", d.Against)
	}
	return Plain.Of("this workload feels no difference from %s, bandwidth %s", d.Against, percent)
}

func printAssumptions(p *Printer, assumptions []mirror.Assumption, verbose bool) {
	rows := [][]Span{Heading("ASSUMED", "FROM", "WHERE")}
	for _, source := range []mirror.Source{mirror.FromDefault, mirror.FromCounters, mirror.FromPeers, mirror.FromDesign} {
		for _, a := range assumptions {
			if a.Source == source {
				rows = append(rows, Cells(a.Setting+": "+a.Value, string(a.Source), twinPlaces(a.Where, verbose)))
			}
		}
	}
	p.Table("", rows)
}

// twinPlaces folds places of the twin, which no snapshot need have.
func twinPlaces(places []fabric.Place, verbose bool) string {
	return briefUnless(verbose, rules.FoldPlaces(new(fabric.Snapshot), rules.SortPlaces(slices.Clone(places))), placesWidth)
}
