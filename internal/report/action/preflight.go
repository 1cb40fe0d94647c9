package action

import (
	"fmt"
	"strings"

	"rocectl/internal/act/preflight"
	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/report"
)

// Preflight is the answer of preflight for this host. Its text is one line.
type Preflight struct {
	Version report.Version `json:"version"`
	*preflight.Verdict
}

// Print implements report.Document.
func (r *Preflight) Print(p *report.Printer) {
	status, reason := preflightWords(r.Verdict)
	if r.Drain != nil {
		reason += " (" + r.Drain.Text + ")"
	}
	p.Line(report.Plain.Of("%s: ", r.Host), status, report.Span{Text: reason})
}

func preflightWords(v *preflight.Verdict) (status report.Span, reason string) {
	switch {
	case v.Status == preflight.Fail:
		return report.Bad.Of("fail"), ": " + v.Reason
	case v.Status == preflight.Unknown:
		return report.Doubtful.Of("not checked"), ": " + v.Reason
	case len(v.Unchecked) > 0:
		return report.Good.Of("pass"), "; could not check " + strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Unchecked), "[]"), " ", ", ")
	}
	return report.Good.Of("pass"), ""
}

// PreflightFleet is the answer of preflight -w.
type PreflightFleet struct {
	Version report.Version       `json:"version"`
	Hosts   []*preflight.Verdict `json:"hosts"`
}

// Print implements report.Document. Hosts with the same reason share a line.
func (r *PreflightFleet) Print(p *report.Printer) {
	byStatus := map[preflight.Status][]*preflight.Verdict{}
	for _, v := range r.Hosts {
		byStatus[v.Status] = append(byStatus[v.Status], v)
	}
	p.Line(report.Strong.Of("%d of %s would fail", len(byStatus[preflight.Fail]), phrase.Count(len(r.Hosts), "host")))
	for _, status := range []preflight.Status{preflight.Fail, preflight.Unknown, preflight.Pass} {
		for _, like := range report.Alike(byStatus[status], func(v *preflight.Verdict) string { _, reason := preflightWords(v); return reason }) {
			var names []string
			for _, v := range like {
				names = append(names, v.Host)
			}
			word, reason := preflightWords(like[0])
			p.Line(report.Plain.Of("%s: ", hostlist.Fold(names)), word, report.Span{Text: reason})
		}
	}
}
