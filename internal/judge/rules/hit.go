package rules

import (
	"fmt"
	"slices"

	"rocectl/internal/base/phrase"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

// Root is a common origin of faults that different rules see.
type Root string

// The roots.
const (
	FactoryQoS Root = "factory QoS" // the port's QoS was never set up, or was lost
	DeadLink   Root = "dead link"
	Miswiring  Root = "miswiring"
)

// Hit is one rule's report on one place.
type Hit struct {
	Rule     *Rule
	Severity Severity
	Place    fabric.Place
	Port     *fabric.Port // nil for a whole device, or one that the evidence only names
	// Message is alike wherever the fault is; Norm says what the place was compared with, and Detail gives its own figures.
	Message, Norm, Detail string
	Evidence              []*fabric.Origin
	// Other is the other side of a disagreement that no majority settles, or the peer of a failed connection.
	Other *fabric.Place

	Changes []fabric.Change
	Advice  []fix.Step
	Next    []string

	Symptom Symptom
	Weight  float64 // of an effect, against others of its kind
	Root    Root
	Suspect bool // a warning that may well be why a job is slow
	Sure    bool // the evidence shows both the fault and its effect
	Waiver  *design.Waiver
}

func (h *Hit) because(origins ...*fabric.Origin) *Hit {
	for _, o := range origins {
		if o != nil && !slices.Contains(h.Evidence, o) {
			h.Evidence = append(h.Evidence, o)
		}
	}
	return h
}

func (h *Hit) detail(format string, args ...any) *Hit {
	h.Detail = fmt.Sprintf(format, args...)
	return h
}

func (h *Hit) change(changes ...fabric.Change) *Hit {
	h.Changes = append(h.Changes, changes...)
	return h
}

func (h *Hit) advise(steps ...fix.Step) *Hit {
	h.Advice = append(h.Advice, steps...)
	return h
}

func (h *Hit) next(format string, args ...any) *Hit {
	h.Next = append(h.Next, fmt.Sprintf(format, args...))
	return h
}

func (h *Hit) weigh(weight float64) *Hit {
	h.Weight = weight
	return h
}

func (h *Hit) shows(s Symptom) *Hit {
	h.Symptom = s
	return h
}

func (h *Hit) from(root Root, applies bool) *Hit {
	if applies {
		h.Root = root
	}
	return h
}

// errorIf makes the hit an error or a warning.
func (h *Hit) errorIf(sure bool) *Hit {
	if h.Severity = Warning; sure {
		h.Severity = Error
	}
	return h
}

// suspect makes the hit a possible cause even as a warning.
func (h *Hit) suspect(applies bool) *Hit {
	h.Suspect = applies
	return h
}

// against says what a hit departs from. Only the design or a clear majority makes it an error.
func against[T comparable](h *Hit, want baseline.Want[T]) *Hit {
	switch want.Source {
	case baseline.Stated:
		h.Norm = "as the design states"
	case baseline.Peers:
		h.Norm = "as on " + phrase.Count(want.Count, "peer")
		if want.Port.Device.Kind != fabric.Switch && h.Port != nil && h.Port.Device.Kind == fabric.Switch {
			h.Norm = "as on " + phrase.Count(want.Count, "host")
		}
	case baseline.Siblings:
		h.Norm = "as on " + phrase.Count(want.Count, "other port")
	case baseline.Split:
		h.Norm, h.Other = "as on "+want.Port.String(), new(want.Port.Place())
	}
	if !want.Firm() {
		h.Severity = Warning
	}
	return h.because(want.Origin).suspect(h.Rule.Severity == Error)
}

// Text gives the hit in one line.
func (h *Hit) Text() string {
	text := h.Message
	if h.Norm != "" {
		text += " " + h.Norm
	}
	if h.Detail != "" {
		text += ": " + h.Detail
	}
	return text
}
