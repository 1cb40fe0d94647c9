package report

import (
	"time"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/model/history"
)

const (
	maxSlowdowns = 2
	maxEpisodes  = 4
)

// shapes word each shape, and what commonly lies behind it.
var shapes = map[history.Shape]struct{ words, hint string }{
	history.Noisy:   {"noisy", "noise points to congestion or loss"},
	history.Step:    {"a step", "a step points to a fixed limit: link or PCIe speed, GPU clocks, placement"},
	history.Gradual: {"gradual", "a slide points to something that builds up: heat, a failing link, other traffic"},
}

// printHistory says when things happened, if the evidence is from Prometheus.
func (d *Diagnosis) printHistory(p *Printer) {
	t := d.History
	if t == nil {
		return
	}
	const dated = time.DateTime + " MST"
	clock := func(at time.Time) string {
		if at.Local().Format(time.DateOnly) != t.Since.Local().Format(time.DateOnly) {
			return at.Local().Format(time.DateTime)
		}
		return at.Local().Format(time.TimeOnly)
	}
	line := func(label, format string, args ...any) { p.Line(Faint.Of("   %-9s", label), Plain.Of(format, args...)) }
	p.Line()
	p.Line(Strong.Of("History from %s to %s", t.Since.Local().Format(dated), clock(t.Until)))
	slowdowns, more := First(d.Check, t.Slowdowns, maxSlowdowns)
	for _, s := range slowdowns {
		when := "began at " + clock(s.Began)
		if !s.Ended.IsZero() {
			when += " and ended at " + clock(s.Ended)
		}
		line("slowdown", "%s, and is %s: %s %s fell from %s to %s GB/s (-%.0f%%)",
			when, shapes[s.Shape].words, s.Collective, s.MessageSize, level(s.Before), level(s.During), s.LossPercent)
		line("", "%s; %s", d.whose(s), shapes[s.Shape].hint)
	}
	switch {
	case more > 0:
		line("", "--verbose lists %d more", more)
	case t.Jobs == 0:
		line("slowdown", "not judged: there is too little of NCCL Inspector's bus bandwidth, or none")
	case len(t.Slowdowns) == 0:
		line("slowdown", "none began in this time, in the bus bandwidth of %s", phrase.Count(t.Jobs, "job"))
	}
	episodes, more := First(d.Check, t.Episodes, maxEpisodes)
	for _, e := range episodes {
		when := ""
		if !e.Began.IsZero() {
			when = " from " + clock(e.Began)
		}
		if !e.Ended.IsZero() {
			when += " until " + clock(e.Ended)
		}
		line("error", "%s on %s%s", e.Rule, d.hosts(e.Hosts), when)
	}
	if more > 0 {
		line("", "--verbose lists %d more", more)
	}
	line("judged", "counters from %s, and settings at %s", clock(t.Judged.Since), clock(t.Judged.Until))
}

func (d *Diagnosis) hosts(names []string) string {
	if folded := hostlist.Fold(names); d.Verbose || len(folded) <= placesWidth/2 {
		return folded
	}
	return phrase.Count(len(names), "host")
}

func (d *Diagnosis) whose(s *history.Slowdown) string {
	text := "the job"
	if s.Job != "" {
		text = "job " + s.Job
	}
	if len(s.Hosts) > 0 {
		text += " on " + d.hosts(s.Hosts)
	}
	if s.EarlierJob != "" {
		text += ", against job " + s.EarlierJob
	}
	if len(s.NewHosts) > 0 {
		text += ", which did not have " + d.hosts(s.NewHosts)
	}
	return text
}

// level gives a steady bandwidth as one figure, and any other as its usual range.
func level(l history.Level) string {
	if l.High-l.Low <= l.Median/20 {
		return significant(l.Median, 3)
	}
	return significant(l.Low, 3) + "-" + significant(l.High, 3)
}
