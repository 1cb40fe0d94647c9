package report

import (
	"fmt"
	"strings"

	"rocectl/internal/hostlist"
	"rocectl/internal/preflight"
	"rocectl/internal/rules"
)

// Preflight is the answer of preflight for this host. Its text is one line.
type Preflight struct {
	Version Version `json:"version"`
	*preflight.Verdict
}

// Print implements Document.
func (r *Preflight) Print(p *Printer) {
	status, reason := preflightWords(r.Verdict)
	if r.Drain != nil {
		reason += " (" + r.Drain.Text + ")"
	}
	p.Line(Plain.Of("%s: ", r.Host), status, Span{Text: reason})
}

func preflightWords(v *preflight.Verdict) (status Span, reason string) {
	switch {
	case v.Status == preflight.Fail:
		return Bad.Of("fail"), ": " + v.Reason
	case v.Status == preflight.Unknown:
		return Doubtful.Of("not checked"), ": " + v.Reason
	case len(v.Unchecked) > 0:
		return Good.Of("pass"), "; could not check " + strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Unchecked), "[]"), " ", ", ")
	}
	return Good.Of("pass"), ""
}

// PreflightFleet is the answer of preflight -w.
type PreflightFleet struct {
	Version Version              `json:"version"`
	Hosts   []*preflight.Verdict `json:"hosts"`
}

// Print implements Document. Hosts with the same reason share a line.
func (r *PreflightFleet) Print(p *Printer) {
	byStatus := map[preflight.Status][]*preflight.Verdict{}
	for _, v := range r.Hosts {
		byStatus[v.Status] = append(byStatus[v.Status], v)
	}
	p.Line(Strong.Of("%d of %s would fail", len(byStatus[preflight.Fail]), rules.Count(len(r.Hosts), "host")))
	for _, status := range []preflight.Status{preflight.Fail, preflight.Unknown, preflight.Pass} {
		for _, like := range alike(byStatus[status], func(v *preflight.Verdict) string { _, reason := preflightWords(v); return reason }) {
			var names []string
			for _, v := range like {
				names = append(names, v.Host)
			}
			word, reason := preflightWords(like[0])
			p.Line(Plain.Of("%s: ", hostlist.Fold(names)), word, Span{Text: reason})
		}
	}
}
