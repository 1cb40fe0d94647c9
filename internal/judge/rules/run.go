package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"rocectl/internal/base/parallel"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

// maxQuotes bounds the lines that one finding quotes. Its places are always all listed.
const maxQuotes = 32

// Finding is one fault, wherever it was seen.
type Finding struct {
	Rule     ID             `json:"rule"`
	Severity Severity       `json:"severity"`
	Message  string         `json:"message"`
	Where    []fabric.Place `json:"where"`
	Evidence []Quote        `json:"evidence"`
	Fix      []fix.Step     `json:"fix"`
	// Waived marks a finding that the design excuses; it affects no exit code, drain or alert.
	Waived bool   `json:"waived,omitzero"`
	Reason string `json:"waiver_reason,omitzero"`

	Hits []*Hit `json:"-"` // the weightiest first
}

// Quote is a line of evidence.
type Quote struct {
	Origin string `json:"origin"`
	Text   string `json:"text"`
}

// Unknown is a rule that lacked a fact.
type Unknown struct {
	Rule  ID             `json:"rule"`
	Where []fabric.Place `json:"where"`
	Need  fix.Need       `json:"need"`
}

// Result is what the rules make of a snapshot.
type Result struct {
	Baseline *baseline.Baseline
	Findings []*Finding // errors, then warnings, then what is waived
	Unknown  []Unknown
	// Checked counts, for each rule, the places at which it had what it needs.
	Checked map[ID]int
	// Interval is the usual time between samples of counters, and Sampled says that there are two at all.
	Interval time.Duration
	Sampled  bool
}

// Run applies every rule. now decides which waivers hold. measured is what an active test found.
func Run(b *baseline.Baseline, now time.Time, measured ...*Hit) *Result {
	r := &Result{Baseline: b, Findings: []*Finding{}, Unknown: []Unknown{}, Checked: map[ID]int{}}
	shared := newScope(b)
	passes := parallel.Map(All(), func(rule *Rule) *Pass {
		p := &Pass{Baseline: b, scope: shared, rule: rule, lacks: map[fix.Need][]fabric.Place{}}
		rule.Check(p)
		p.checkCaptures()
		return p
	})
	for _, p := range passes {
		rule := p.rule
		p.hits = append(p.hits, slices.DeleteFunc(slices.Clone(measured), func(h *Hit) bool { return h.Rule != rule })...)
		for _, h := range p.hits {
			isPort := func(name string) bool { return name == h.Place.Port || h.Port != nil && h.Port.Is(name) }
			h.Waiver = b.Design.Waiver(string(rule.ID), h.Place, isPort, now)
		}
		for _, hits := range Group(p.hits) {
			r.Findings = append(r.Findings, newFinding(b.Snapshot, hits))
		}
		for _, need := range slices.Sorted(maps.Keys(p.lacks)) {
			r.Unknown = append(r.Unknown, Unknown{rule.ID, slices.Compact(p.lacks[need]), need})
		}
		r.Checked[rule.ID] = p.checked
	}
	slices.SortStableFunc(r.Findings, func(a, b *Finding) int { return a.rank() - b.rank() })
	r.Interval, r.Sampled = shared.interval()
	return r
}

func (f *Finding) rank() int {
	switch {
	case f.Waived:
		return 2
	case f.Severity == Warning:
		return 1
	}
	return 0
}

// Has reports whether any finding that is not waived has the severity.
func (r *Result) Has(s Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Severity == s && !f.Waived })
}

// Group gathers hits that report the same thing, each group with its weightiest hit first.
func Group(hits []*Hit) [][]*Hit {
	type key struct {
		rule     *Rule
		severity Severity
		message  string
		waived   bool
	}
	var groups [][]*Hit
	index := map[key]int{}
	for _, h := range hits {
		k := key{h.Rule, h.Severity, h.Message, h.Waiver != nil}
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], h)
	}
	for _, g := range groups {
		slices.SortStableFunc(g, func(a, b *Hit) int { return cmp.Compare(b.Weight, a.Weight) })
	}
	return groups
}

func newFinding(s *fabric.Snapshot, hits []*Hit) *Finding {
	lead := hits[0]
	f := &Finding{Rule: lead.Rule.ID, Severity: lead.Severity, Message: Describe(hits), Evidence: Quotes(hits), Fix: Fixes(s, hits), Hits: hits}
	if lead.Waiver != nil {
		f.Waived, f.Reason = true, lead.Waiver.Reason
	}
	for _, h := range hits {
		if f.Where = append(f.Where, h.Place); h.Other != nil && h.Symptom == "" {
			f.Where = append(f.Where, *h.Other)
		}
	}
	f.Where = SortPlaces(f.Where)
	return f
}

// Describe gives a group of hits in one line. Figures are those of its first place, which is named if others differ.
func Describe(hits []*Hit) string {
	lead := hits[0]
	if slices.ContainsFunc(hits, func(h *Hit) bool { return h.Detail != lead.Detail }) && lead.Detail != "" {
		return lead.Text() + " at " + lead.Place.String()
	}
	return lead.Text()
}

// Quotes returns the lines that hits rest on, up to a bound.
func Quotes(hits []*Hit) []Quote {
	quotes := []Quote{}
	for _, h := range hits {
		for _, o := range h.Evidence {
			if q := (Quote{o.String(), o.Text}); !slices.Contains(quotes, q) {
				quotes = append(quotes, q)
			}
		}
		if len(quotes) >= maxQuotes {
			break
		}
	}
	return quotes
}

// maxAdvice bounds the steps that differ from place to place, of which a fleet could have thousands.
const maxAdvice = 16

// Fixes words what hits ask for: changes to settings in a safe order, then the rest.
func Fixes(s *fabric.Snapshot, hits []*Hit) []fix.Step {
	var changes []fabric.Change
	var advice []fix.Step
	for _, h := range hits {
		changes = append(changes, h.Changes...)
		for _, step := range h.Advice {
			if len(advice) < maxAdvice && !slices.Contains(advice, step) {
				advice = append(advice, step)
			}
		}
	}
	return append(append([]fix.Step{}, fix.Steps(s, changes)...), advice...)
}
