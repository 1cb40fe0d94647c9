package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/report/page"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/tune"
)

func (t *Tune) page() *page.Page {
	var verdict page.Card
	for _, card := range transcribe(t.printVerdict) {
		verdict.Blocks = append(verdict.Blocks, card.Blocks...)
	}
	verdict.Badge.Tone = verdict.Blocks[0].Line[0].Tone
	return &page.Page{
		Command: "tune", Title: cmp.Or(t.Title, "Tuning"), Subtitle: fmt.Sprintf("%s The goal is %s.", simulated, t.Goal),
		Sections: []page.Section{
			{ID: "verdict", Title: "Verdict", Cards: []page.Card{verdict}},
			{ID: "search", Title: "Search", Cards: untitled(t.printSearch)}, t.plotSection(), t.trialSection(),
		},
	}
}

// plotSection sets each troubled port with the present settings above the same port with the winner's.
func (t *Tune) plotSection() page.Section {
	section := page.Section{ID: "plots", Title: "Ports over time", Note: "The most troubled ports of each workload, on one fresh seed. A workload's plots share their scales."}
	for i, replay := range t.Replays {
		var scales plotScales
		var span engine.Time
		var outcomes []string
		for k, r := range replay.Runs {
			scales.fit(r.Ports)
			span = max(span, r.Elapsed)
			outcomes = append(outcomes, fmt.Sprintf("%s: %s at %v", replayed[k].Text, r.Outcome, r.Elapsed))
		}
		present, table := replay.Runs[0], &page.Table{Head: scales.heading("PORT", "SETTINGS")}
		for j := range present.Ports {
			label := portLabel(&present.Ports[j])
			for k, r := range replay.Runs {
				table.Rows = append(table.Rows, append(pageSpans(label, replayed[k]), scales.plots(r, &r.Ports[j], span)...))
				label.Style = Faint
			}
		}
		card := page.Card{Title: runName(present), Tag: strings.Join(outcomes, "; "), Folded: i >= openCards, Blocks: []page.Block{{Table: table}}}
		if replay.HeldOut {
			card.Badge.Text = "held out"
		}
		section.Cards = append(section.Cards, card)
	}
	return section
}

// replayed names the runs of a replay.
var replayed = [...]Span{{Text: "present"}, {Text: "winner", Style: Strong}}

// trialSection plots and lists every setting that was tried.
func (t *Tune) trialSection() page.Section {
	if len(t.Trials) == 0 {
		return page.Section{}
	}
	scatter := &page.Scatter{XLabel: "Round trip, p99, in us: less is better", YLabel: "Gb/s: more is better"}
	rows := [][]Span{Heading("TRIAL", "Gb/s", "RTT p99 us", "PAUSED", "SETTINGS")}
	for i, trial := range t.Trials {
		mark, name := trialStanding(i, trial)
		settings := t.changeWords(trial.Settings)
		if trial.Unfinished == 0 {
			scatter.Points = append(scatter.Points, page.Point{X: trial.Latency.Mean, Y: trial.Throughput.Mean, Mark: mark, Title: settings})
		}
		rows = append(rows, slices.Concat([]Span{name}, trialFigures(trial), Cells(settings)))
	}
	if t.Winner != nil { // it is a trial less its needless changes, so no trial need match it
		fresh := t.Fresh.Winner
		scatter.Points = append(scatter.Points, page.Point{
			X: fresh.Latency.Mean, Y: fresh.Throughput.Mean, Mark: page.Winner, Title: t.changeWords(*t.Winner),
		})
	}
	trials := page.Section{ID: "trials", Title: "Trials", Note: "On the search's own seeds; a winner, on fresh ones.", Filter: page.Rows, Cards: cardOf(tableBlock(rows))}
	if scatter.Points != nil {
		trials.Cards = append(cardOf(page.Block{Scatter: scatter}), trials.Cards...)
	}
	return trials
}

func trialStanding(i int, trial tune.Trial) (page.Mark, Span) {
	switch {
	case i == 0:
		return page.Present, Strong.Of("present")
	case trial.Unfinished > 0:
		return page.Broken, Doubtful.Of("did not finish")
	case !trial.WithinLimits:
		return page.Broken, Faint.Of("breaks a limit")
	case trial.OnFront:
		return page.Front, Plain.Of("a best trade-off")
	}
	return page.Tried, Faint.Of("beaten")
}
