// Package action presents the results of the commands that act on hosts: apply, preflight and test.
package action

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rocectl/internal/act/apply"
	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report"
)

// Apply is the answer of apply and of rollback.
type Apply struct {
	Version report.Version   `json:"version"`
	Hosts   []*apply.Outcome `json:"hosts"`

	Rollback bool `json:"-"`
	Fleet    bool `json:"-"`
}

// Print implements report.Document. Hosts with the same outcome share a block.
func (a *Apply) Print(p *report.Printer) {
	for i, like := range report.Alike(a.Hosts, func(o *apply.Outcome) string {
		return fmt.Sprint(a.headline(o), stepRows(o.Steps), o.Refusals, o.Faults, o.Notes, o.Error, o.Unfinished)
	}) {
		var names []string
		for _, o := range like {
			names = append(names, o.Host)
		}
		if i > 0 {
			p.Line()
		}
		a.printHost(p, hostlist.Fold(names), like[0])
	}
	if advice := a.advice(); advice != "" {
		p.Line()
		p.Lines("", advice)
	}
}

func (a *Apply) printHost(p *report.Printer, names string, o *apply.Outcome) {
	p.Line(report.Strong.Of("%s: ", names), a.headline(o))
	p.Table("  ", stepRows(o.Steps))
	remark := func(label report.Span, texts ...string) {
		for _, text := range texts {
			for line := range strings.Lines(text) {
				p.Line(report.Span{Text: "  "}, label, report.Plain.Of(" %s", strings.TrimSuffix(line, "\n")))
			}
		}
	}
	remark(report.Bad.Of("error:"), append([]string{o.Error}, o.Faults...)...)
	remark(report.Doubtful.Of("not now:"), o.Refusals...)
	if o.Unfinished && o.State != apply.Failed {
		remark(report.Doubtful.Of("note:"), "the last run was cut short: apply --yes finishes it, and rollback --yes undoes it")
	}
	remark(report.Faint.Of("note:"), o.Notes...)
}

func (a *Apply) headline(o *apply.Outcome) report.Span {
	changes := phrase.Count(len(o.Steps), "change")
	if !o.Run.IsZero() {
		changes += ", to undo the apply of " + o.Run.UTC().Format(time.RFC3339)
	}
	switch o.State {
	case apply.Unchanged:
		if len(o.Faults) > 0 {
			return report.Bad.Of("nothing that can be changed")
		}
		return report.Good.Of("nothing to change")
	case apply.Planned:
		return report.Plain.Of("would make %s", changes)
	case apply.Changed:
		return report.Good.Of("made %s", changes)
	case apply.Refused:
		return report.Bad.Of("refused %s", changes)
	case apply.Undone:
		return report.Bad.Of("a change failed, and all were undone")
	case apply.Skipped:
		return report.Doubtful.Of("not started: %s", changes)
	}
	return report.Bad.Of("%s", o.State)
}

// stepRows gives a row to each change of a setting, with the ports that share it folded.
func stepRows(steps []apply.Step) (rows [][]report.Span) {
	for _, like := range report.Alike(steps, func(s apply.Step) string { return s.Name() + "\x00" + s.Old + "\x00" + s.Value }) {
		var owners []string
		for _, s := range like {
			owners = append(owners, fabric.ShortPortName(s.Owner()))
		}
		s := like[0]
		row := report.Cells(hostlist.Fold(owners), s.Name(), apply.Shown(s.Old)+" -> "+apply.Shown(s.Value))
		rows = append(rows, append(row, report.Faint.Of("%s", fix.Disrupts(s.Setting).Cost())))
	}
	return rows
}

// advice says what to do next.
func (a *Apply) advice() string {
	has := func(states ...apply.State) bool {
		return slices.ContainsFunc(a.Hosts, func(o *apply.Outcome) bool { return slices.Contains(states, o.State) })
	}
	var lines []string
	if has(apply.Planned) {
		lines = append(lines, "Nothing was changed. Add --yes to make these changes.")
	}
	if slices.ContainsFunc(a.Hosts, func(o *apply.Outcome) bool { return len(o.Refusals) > 0 }) {
		lines = append(lines, "Drain the node first; --force overrides what is marked \"not now\".")
	}
	switch {
	case !a.Fleet || !has(apply.Skipped):
	case has(apply.Changed, apply.Undone):
		lines = append(lines, "The rollout stopped before its end.")
	default:
		lines = append(lines, "The rollout stopped. --skip-unready leaves out the hosts that are busy, unreachable or cannot match.")
	}
	if has(apply.Changed) && !a.Rollback {
		lines = append(lines, "The changes last until a restart: `rocectl render host` makes them persist. `rocectl rollback` undoes them.")
	}
	return strings.Join(lines, "\n")
}
