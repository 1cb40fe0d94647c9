package rules

import (
	"cmp"
	"slices"
	"strings"

	"rocectl/internal/base/shell"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

var readAgain = fix.Advice("read the device again, as the sources disagree and neither is known to be newer; or name the older with --before")

// disputedHits returns the faults that one of two disagreeing sources shows. Doubt never erases a fault.
func disputedHits(b *baseline.Baseline, undisputed []*Pass) (hits []*Hit) {
	sides := b.Snapshot.Sides()
	if sides == nil {
		return nil
	}
	type key struct {
		rule *Rule
		at   fabric.Place
	}
	known := map[key]bool{}
	for _, p := range undisputed {
		for _, h := range p.hits {
			known[key{h.Rule, h.Place}] = true
		}
	}
	for _, snapshot := range sides {
		side := baseline.New(snapshot, b.Design)
		for _, p := range runPasses(side, newScope(side), All()) {
			for _, h := range p.hits {
				if !known[key{h.Rule, h.Place}] && doubt(h, b.Snapshot) {
					known[key{h.Rule, h.Place}] = true
					hits = append(hits, h)
				}
			}
		}
	}
	return hits
}

// doubt rewords a hit that rests on one side of a dispute about its own device, and reports whether it does.
func doubt(h *Hit, s *fabric.Snapshot) bool {
	d := s.Device(cmp.Or(h.Place.Pod, h.Place.Device))
	i := slices.IndexFunc(h.Evidence, func(o *fabric.Origin) bool { return o.Rival != nil })
	if d == nil || !d.Disputed() || i < 0 {
		return false
	}
	faulty, grave := h.Evidence[i], h.Severity == Error || h.Suspect
	h.Evidence = append([]*fabric.Origin{faulty, faulty.Rival}, slices.Delete(h.Evidence, i, i+1)...)
	h.detail("so says %s, and %s disagrees", faulty, faulty.Rival)
	if len(d.Stored) > 0 {
		h.Detail += " (the evidence includes " + strings.Join(d.Stored, ", ") + ")"
	}
	h.Port, h.Job = s.Port(h.Place), nil
	h.Changes, h.Advice = nil, []fix.Step{readAgain}
	h.Next = []string{"rocectl check -w " + shell.Quote(h.Place.Device)}
	if d.Kind == fabric.Switch {
		h.Next = []string{string(fix.NeedConfig) + ", as it runs now"}
	}
	h.unproven().suspect(grave)
	return true
}
