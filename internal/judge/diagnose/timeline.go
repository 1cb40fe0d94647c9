package diagnose

import (
	"slices"
	"time"

	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// Moment is something that a log says happened.
type Moment struct {
	// Time is by the clock of its own device. Its year is 0 if no line gives one.
	Time   time.Time    `json:"time"`
	Where  fabric.Place `json:"where"`
	Text   string       `json:"text"`
	Origin string       `json:"origin"`
}

// timelineOf puts in order the findings whose lines have a time.
func timelineOf(findings []*rules.Finding) []Moment {
	moments := []Moment{}
	var dated time.Time
	for _, f := range findings {
		for _, h := range f.Hits {
			if h.Time.IsZero() || len(h.Evidence) == 0 {
				continue
			}
			moments = append(moments, Moment{h.Time, h.Place, h.Text(), h.Evidence[0].String()})
			if h.Time.Year() != 0 {
				dated = h.Time
			}
		}
	}
	if !dated.IsZero() {
		for i := range moments {
			moments[i].Time = inYearOf(moments[i].Time, dated)
		}
	}
	slices.SortStableFunc(moments, func(a, b Moment) int { return a.Time.Compare(b.Time) })
	return moments
}
