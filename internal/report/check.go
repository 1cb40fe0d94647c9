package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/judge/fix"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// How much the text shows unless it is asked for everything.
const (
	maxFindings = 12
	maxQuotes   = 3
	maxSteps    = 5
	maxUnknown  = 8
	placesWidth = 72
	lineWidth   = 116
)

// Check is the answer of check.
type Check struct {
	Version  Version           `json:"version"`
	Findings []*rules.Finding  `json:"findings"`
	Unknown  []rules.Unknown   `json:"unknown"`
	Problems []*fabric.Problem `json:"problems"` // with reading the evidence
	Coverage []*rules.Topic    `json:"coverage"`
	SetAside []*SetAside       `json:"set_aside"`
	Unread   []*fabric.Problem `json:"unread"` // those of the problems that no reader understood

	Result  *rules.Result `json:"-"`
	Verbose bool          `json:"-"`
}

// NewCheck presents findings. Verbose text leaves nothing out.
func NewCheck(r *rules.Result, verbose bool) *Check {
	problems := append([]*fabric.Problem{}, r.Baseline.Snapshot.Problems...)
	return &Check{
		Findings: r.Findings, Unknown: r.Unknown, Problems: problems, Result: r, Verbose: verbose,
		Coverage: r.Topics, SetAside: setAside(r.Baseline), Unread: unreadOf(problems),
	}
}

// First returns the items that the text shows, and how many it leaves out.
func First[T any](c *Check, items []T, limit int) ([]T, int) {
	if c.Verbose || len(items) <= limit {
		return items, 0
	}
	return items[:limit], len(items) - limit
}

func leftOut(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return phrase.Count(n, noun) + " more: --verbose shows all."
}

func (c *Check) brief(items []string, width int) string { return briefUnless(c.Verbose, items, width) }

func briefUnless(verbose bool, items []string, width int) string {
	if verbose {
		return strings.Join(items, ", ")
	}
	return phrase.Brief(items, width)
}

func (c *Check) places(where []fabric.Place, width int) string {
	return c.brief(rules.FoldPlaces(c.Result.Baseline.Snapshot, where), width)
}

// Print implements Document.
func (c *Check) Print(p *Printer) {
	p.Line(Strong.Of("%s in %s", c.tally(c.Findings, "No error found"), c.scope()))
	findings, more := First(c, c.Findings, maxFindings)
	for _, f := range findings {
		p.Line()
		p.Line(severity(f), Strong.Of("  %s  ", f.Rule), Plain.Of("%s", c.places(f.Where, placesWidth)))
		p.Linef("  %s", f.Message)
		quotes, _ := First(c, f.Evidence, maxQuotes)
		for _, q := range quotes {
			p.Line(Faint.Of("    %s  %s", q.Origin, c.brief([]string{strings.TrimSpace(q.Text)}, lineWidth)))
		}
		if f.Waived {
			p.Line(Faint.Of("  waived: %s", f.Reason))
		} else {
			c.printFix(p, "  ", f.Fix)
		}
	}
	if more > 0 {
		p.Line()
		p.Linef("%s", leftOut(more, "finding"))
	}
	c.printUnknown(p)
	for _, line := range c.leftAside() {
		p.Wrap(line.Label+": ", line.Items)
	}
	c.printMissing(p)
}

func severity(f *rules.Finding) Span {
	switch {
	case f.Waived:
		return Faint.Of("waived")
	case f.Severity == rules.Error:
		return Bad.Of("error")
	}
	return Doubtful.Of("warning")
}

// tally counts findings by severity: "2 errors, 1 warning".
func (c *Check) tally(findings []*rules.Finding, none string) string {
	counts := map[string]int{}
	for _, f := range findings {
		counts[severity(f).Text]++
	}
	var parts []string
	for _, kind := range [][2]string{{"error", "error"}, {"warning", "warning"}, {"waived", "waived finding"}} {
		if n := counts[kind[0]]; n > 0 {
			parts = append(parts, phrase.Count(n, kind[1]))
		}
	}
	if len(parts) > 0 {
		return strings.Join(parts, ", ")
	}
	if !c.Result.Judged() {
		return "Nothing could be judged"
	}
	return none
}

// scope says what the evidence covers: "64 hosts, 512 NICs, 10 s of counters".
func (c *Check) scope() string {
	b := c.Result.Baseline
	counts := map[string]int{"benchmark run": len(b.Snapshot.Benchmarks), "capture": len(b.Snapshot.Captures)}
	for _, d := range b.Snapshot.Devices {
		if !d.IsBlank() {
			counts[string(d.Kind)]++
		}
		for _, port := range d.Ports() {
			if d.Kind != fabric.Switch && d.Host() == d && b.Role(port).Judged() {
				counts["NIC"]++
			}
		}
	}
	var parts []string
	for _, noun := range []string{"host", "pod", "NIC", "switch", "benchmark run", "capture"} {
		if counts[noun] > 0 {
			parts = append(parts, phrase.Count(counts[noun], noun))
		}
	}
	if c.Result.Interval > 0 {
		parts = append(parts, phrase.Span(c.Result.Interval)+" of counters")
	} else if c.Result.Sampled {
		parts = append(parts, "two samples of counters")
	}
	if parts == nil {
		return "the evidence"
	}
	return strings.Join(parts, ", ")
}

// printFix writes numbered steps under a label, each command on lines of its own so that it can be pasted.
func (c *Check) printFix(p *Printer, indent string, steps []fix.Step) {
	shown, more := First(c, steps, maxSteps)
	label, under := indent+"fix      ", indent+"         "
	for i, step := range shown {
		number := ""
		if len(steps) > 1 {
			number = fmt.Sprintf("%d. ", i+1)
		}
		text := c.brief([]string{step.Text}, 2*lineWidth)
		if cost := step.Disruption.Cost(); cost != "" && !strings.HasSuffix(steps[0].Text, cost) {
			text += " (" + cost + ")"
		}
		p.Line(Faint.Of("%s", label), Plain.Of("%s%s", number, text))
		if len(step.Command) > 8*lineWidth && !c.Verbose {
			p.Line(Faint.Of("%s   the command is long: --verbose shows it", under))
		} else {
			p.Lines(under+"   ", step.Command)
		}
		label = under
	}
	if more > 0 {
		p.Line(Faint.Of("%s%s more: --verbose shows all", under, phrase.Count(more, "step")))
	}
}

// wants returns each command that would let more rules run, the most useful first, with those rules and devices.
func (c *Check) wants() (needs []fix.Need, ids map[fix.Need][]string, devices map[fix.Need]map[string]bool) {
	ids, devices = map[fix.Need][]string{}, map[fix.Need]map[string]bool{}
	for _, u := range c.Unknown {
		if ids[u.Need] == nil {
			needs, devices[u.Need] = append(needs, u.Need), map[string]bool{}
		}
		ids[u.Need] = append(ids[u.Need], string(u.Rule))
		for _, at := range u.Where {
			devices[u.Need][at.Device] = true
		}
	}
	// The most telling commands come first.
	telling := []fix.Need{fix.NeedMTU, fix.NeedGIDs, fix.NeedCounters, fix.NeedClass, fix.NeedConfig, fix.NeedQoS}
	slices.SortStableFunc(needs, func(a, b fix.Need) int {
		return cmp.Or(slices.Index(telling, b)-slices.Index(telling, a), len(ids[b])-len(ids[a]))
	})
	return needs, ids, devices
}

func (c *Check) printUnknown(p *Printer) {
	needs, ids, devices := c.wants()
	if len(needs) == 0 {
		return
	}
	shown, more := First(c, needs, maxUnknown)
	p.Line()
	p.Line(Strong.Of("Not checked, no data:"))
	var rows [][]Span
	for _, need := range shown {
		names := c.brief([]string{hostlist.Fold(fabric.SortedNames(devices[need]))}, 24)
		rows = append(rows, []Span{{Text: c.brief(ids[need], 36)}, {Text: names}, Faint.Of("needs %s", need)})
	}
	p.Table("  ", rows)
	if more > 0 {
		p.Line(Faint.Of("  and %d more: --verbose shows all", more))
	}
}

// missing names the devices, or else the files, that gave no evidence or only part.
func (c *Check) missing() (names []string) {
	for _, problem := range c.Result.Baseline.Snapshot.Withheld() {
		if problem.Device != "" {
			names = append(names, problem.Device)
		} else if problem.Origin != nil {
			names = append(names, problem.Origin.Source)
		}
	}
	return names
}

func (c *Check) printMissing(p *Printer) {
	if names := c.missing(); len(names) > 0 {
		p.Line(Bad.Of("Evidence is missing from: "), Plain.Of("%s", c.brief([]string{hostlist.Fold(names)}, placesWidth)))
	}
	if note := c.outsideDesign(); note != "" {
		p.Line(Bad.Of("%s", note))
	}
}

func (c *Check) outsideDesign() string {
	names := c.Result.Baseline.OutsideDesign()
	if len(names) == 0 {
		return ""
	}
	return "The design names none of the devices in the evidence: " + c.brief([]string{cmp.Or(hostlist.Fold(names), "an unnamed host")}, placesWidth)
}
