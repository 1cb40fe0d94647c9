package report

import (
	"slices"
	"strings"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/history"
	"rocectl/internal/twin/mirror"
)

// The text gives fullCauses in full, and briefCauses more in a line each.
const (
	fullCauses  = 2
	briefCauses = 5
	maxReasons  = 7
)

// Diagnosis is the answer of diagnose.
type Diagnosis struct {
	*Check
	Causes   []*diagnose.Cause   `json:"causes"`
	RuledOut []diagnose.RuledOut `json:"ruled_out"`
	Unseen   []string            `json:"unseen_switches,omitempty"`
	// Assumptions are those of the twin, if the causes were priced.
	Assumptions []mirror.Assumption `json:"assumptions,omitempty"`
	History     *history.Timeline   `json:"history,omitzero"` // with --prometheus
}

// NewDiagnosis presents a diagnosis. Verbose text leaves nothing out.
func NewDiagnosis(d *diagnose.Diagnosis, verbose bool) *Diagnosis {
	return &Diagnosis{Check: NewCheck(d.Result, verbose), Causes: d.Causes, RuledOut: d.RuledOut, Unseen: d.Unseen}
}

func (d *Diagnosis) headline() string {
	switch {
	case len(d.Causes) > 0:
		return phrase.Count(len(d.Causes), "cause") + " found in " + d.scope()
	case !d.judged():
		return "Nothing could be judged in " + d.scope()
	}
	return "No cause found in " + d.scope()
}

// Print implements Document.
func (d *Diagnosis) Print(p *Printer) {
	p.Line(Strong.Of("%s", d.headline()))
	d.printTimeline(p)
	shown, _ := First(d.Check, d.Causes, fullCauses+briefCauses)
	for i, c := range shown {
		if i <= fullCauses || d.Verbose {
			p.Line()
		}
		style := map[diagnose.Confidence]Style{diagnose.Confirmed: Bad, diagnose.Likely: Doubtful}[c.Confidence]
		p.Line(Strong.Of("%d. %s  ", i+1, c.Summary), Faint.Of("%s  ", c.Rule), style.Of("%s", c.Confidence))
		if i < fullCauses || d.Verbose {
			d.printCause(p, c)
		} else {
			printImpact(p, "   ", c.Impact)
		}
	}
	if !d.Verbose && len(d.Causes) > fullCauses {
		p.Line(Faint.Of("   --verbose gives all %d, each with its evidence and fix", len(d.Causes)))
	}
	p.Line()
	for _, line := range d.Coverage() {
		p.Wrap(line.Label+": ", line.Items)
	}
	d.printMissing(p)
	d.printAssumed(p)
}

func (d *Diagnosis) printCause(p *Printer, c *diagnose.Cause) {
	const indent = "   "
	reasons := c.Reasons
	if !d.Verbose && len(reasons) > maxReasons { // effects come last, and must not be crowded out
		reasons = slices.Concat(reasons[:maxReasons-3], reasons[len(reasons)-3:])
	}
	for _, r := range reasons {
		line := []Span{Faint.Of("%s%-9s", indent, r.Kind), {Text: r.Text}}
		if r.Origin != nil {
			line = append(line, Faint.Of("  %s", shortOrigin(r.Origin, d.Verbose)))
		}
		p.Line(line...)
	}
	printImpact(p, indent, c.Impact)
	d.printFix(p, indent, c.Fix)
	if c.Confidence != diagnose.Confirmed || len(c.Fix) == 0 || d.Verbose {
		for _, next := range c.Next {
			p.Line(Faint.Of("%s%-9s", indent, "next"), Span{Text: next})
		}
	}
}

// shortOrigin keeps a file's name and its folder, which often names the device.
func shortOrigin(o *fabric.Origin, whole bool) string {
	parts := strings.Split(o.String(), "/")
	if whole || len(parts) <= 2 || strings.HasPrefix(o.Source, "/sys") || strings.Contains(o.Source, ":/") {
		return o.String()
	}
	return strings.Join(parts[len(parts)-2:], "/")
}

// Listing is a labelled list.
type Listing struct {
	Label string
	Items []string
}

// Coverage says what else was seen, what was ruled out, and what could not be checked.
func (d *Diagnosis) Coverage() []Listing {
	var others []string
	inCause := map[*rules.Hit]bool{}
	for _, c := range d.Causes {
		for _, h := range slices.Concat(c.Faults, c.Effects, c.Victims) {
			inCause[h] = true
		}
	}
	found, lacking, cleared := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range d.Findings {
		found[rules.Find(f.Rule).Topic] = true
		if !inCause[f.Hits[0]] && !slices.Contains(others, string(f.Rule)) {
			others = append(others, string(f.Rule))
		}
	}
	for _, u := range d.Unknown {
		lacking[rules.Find(u.Rule).Topic] = true
	}
	checked := map[string]bool{}
	for _, r := range d.RuledOut {
		cleared[rules.Find(r.Rule).Topic] = true
	}
	var topics, out, partly, open []string
	for _, rule := range rules.All() {
		checked[rule.Topic] = checked[rule.Topic] || d.Result.Checked[rule.ID] > 0
		if rule.Topic != "" && !found[rule.Topic] && !slices.Contains(topics, rule.Topic) {
			topics = append(topics, rule.Topic)
		}
	}
	for _, topic := range topics {
		switch {
		case lacking[topic] && checked[topic]:
			partly = append(partly, topic)
		case lacking[topic]:
			open = append(open, topic)
		case cleared[topic]:
			out = append(out, topic)
		}
	}
	devices := d.Result.Baseline.Snapshot.Devices
	for _, kind := range []fabric.Kind{fabric.Host, fabric.Switch} {
		if !slices.ContainsFunc(devices, func(dev *fabric.Device) bool { return dev.Kind == kind && len(dev.Ports()) > 0 }) {
			open = slices.Insert(open, 0, strings.TrimPrefix(phrase.Count(0, string(kind)), "0 ")+" (no evidence)")
		} else if kind == fabric.Switch && len(d.Unseen) > 0 {
			open = slices.Insert(open, 0, phrase.Brief([]string{hostlist.Fold(d.Unseen)}, placesWidth)+" (no evidence)")
		}
	}
	lines := []Listing{{"Also found (see rocectl check)", others}, {"Ruled out", out}, {"Checked in part", partly}, {"Not checked", open}}
	return slices.DeleteFunc(lines, func(l Listing) bool { return len(l.Items) == 0 })
}
