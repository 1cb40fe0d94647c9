package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"rocectl/internal/judge/rules"
	"rocectl/internal/model/counter"
)

// fault is the hits on one device that have one origin.
type fault struct {
	hits    []*rules.Hit
	lead    *rules.Hit // the one that names it
	accused bool
}

// faultsOf gathers hits by device and origin: their common root, else their rule.
func faultsOf(hits []*rules.Hit) []*fault {
	type key struct{ device, origin string }
	var faults []*fault
	byKey := map[key]*fault{}
	for _, h := range hits {
		k := key{h.Place.Device, cmp.Or(string(h.Root), string(h.Rule.ID))}
		f := byKey[k]
		if f == nil {
			f = &fault{lead: h}
			byKey[k], faults = f, append(faults, f)
		}
		f.hits = append(f.hits, h)
		if h.Severity == f.lead.Severity && order(h.Rule) < order(f.lead.Rule) || h.Severity == rules.Error && f.lead.Severity != rules.Error {
			f.lead = h
		}
	}
	return faults
}

// signature is the same for faults that are alike on different devices, which make one cause.
func (f *fault) signature() string {
	var messages []string
	for _, h := range f.hits {
		if h.Severity == f.lead.Severity && !slices.Contains(messages, h.Message) {
			messages = append(messages, h.Message)
		}
	}
	slices.Sort(messages)
	return string(f.lead.Rule.ID) + string(f.lead.Severity) + strings.Join(messages, "\n")
}

func (f *fault) suspect() bool {
	return slices.ContainsFunc(f.hits, func(h *rules.Hit) bool { return h.Suspect || damagesOften(h) })
}

// damagesOften reports whether a link damaged one frame in a million between two samples. That slows a job,
// however short the interval and so however few the frames.
func damagesOften(h *rules.Hit) bool {
	const often, fewestFrames = 1e-6, 1000
	if h.Rule.ID != "link-errors" || h.Port == nil {
		return false
	}
	c := counter.Read(h.Port)
	frames := c.Rise(counter.RxPackets).N
	return frames >= fewestFrames && c.Damaged().N >= often*frames
}

func causes(hits []*rules.Hit, s rules.Symptom) bool {
	return slices.ContainsFunc(hits, func(h *rules.Hit) bool { return h.Rule.Causes(s) })
}
