package report

import (
	"cmp"

	"rocectl/internal/base/phrase"
	"rocectl/internal/judge/diff"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// Diff is the answer of diff.
type Diff struct {
	Version Version `json:"version"`
	*diff.Diff

	// Sides names what was compared; Snapshots holds the two.
	Sides     [2]string           `json:"sides"`
	Snapshots [2]*fabric.Snapshot `json:"-"`
}

// Print implements Document. Places with the same change share a row.
func (d *Diff) Print(p *Printer) {
	p.Line(Strong.Of("%d of %s differ from %s to %s", len(d.Changes), phrase.Count(d.Compared, "setting"), d.Sides[0], d.Sides[1]))
	words := func(c diff.Difference) [2]string {
		return [2]string{c.Name(), cmp.Or(c.Old, "unset") + " -> " + cmp.Or(c.Value, "unset")}
	}
	var rows [][]Span
	for _, like := range Alike(d.Changes, words) {
		var places []fabric.Place
		for _, c := range like {
			places = append(places, c.Place)
		}
		change := words(like[0])
		for _, item := range rules.FoldPlaces(d.Snapshots[1], rules.SortPlaces(places)) {
			rows = append(rows, Cells(item, change[0], change[1]))
		}
	}
	p.Table("  ", rows)
	for i, only := range [][]fabric.Place{d.Removed, d.Added} {
		if len(only) > 0 {
			p.Wrap("Only in "+d.Sides[i]+": ", rules.FoldPlaces(d.Snapshots[i], only))
		}
	}
	if d.OneSided > 0 {
		p.Line(Faint.Of("Not compared: %s known on one side only", phrase.Count(d.OneSided, "setting")))
	}
}
