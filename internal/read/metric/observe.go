package metric

import (
	"time"

	"rocectl/internal/model/fabric"
)

// Series is one series at one moment.
type Series struct {
	Name   string
	Labels map[string]string
	Value  float64
}

// Scrape is what one host exported at one moment.
type Scrape struct {
	Host   string
	Time   time.Time
	Series []Series
}

// Evidence turns a scrape back into the observation behind it. A value that cannot be read leaves its fact unknown, and a problem.
func (s Scrape) Evidence() *fabric.Evidence {
	d := &fabric.Device{Name: s.Host, Kind: fabric.Host, At: fabric.Moment{Time: s.Time.UTC()}}
	e := &fabric.Evidence{Devices: []*fabric.Device{d}}
	source := s.Host + "@" + d.At.Time.Format(time.RFC3339)
	damaged := func(errs ...error) {
		for _, err := range errs {
			if err != nil {
				e.Problems = append(e.Problems, &fabric.Problem{Kind: fabric.Damaged, Device: s.Host, Message: err.Error()})
			}
		}
	}
	byName := map[string][]Series{}
	for _, series := range s.Series {
		byName[series.Name] = append(byName[series.Name], series)
	}
	for _, t := range tables() {
		byPart := map[string][]Series{}
		for _, series := range byName[t.Name] {
			if part := series.Labels[t.key]; part != "" || t.key == "" {
				byPart[part] = append(byPart[part], series)
			}
		}
		for _, part := range fabric.SortedNames(byPart) {
			damaged(t.take(d, part, byPart[part], source)...)
		}
	}
	for _, series := range byName[gid.Name] {
		damaged(takeGID(d, series, source))
	}
	for _, m := range Counters() {
		for _, series := range byName[m.Name] {
			takeCounter(d, series, source)
		}
	}
	for _, series := range byName[Problem.Name] {
		e.Problems = append(e.Problems, &fabric.Problem{Kind: fabric.ProblemKind(series.Labels["kind"]), Device: s.Host, Message: series.Labels["message"]})
	}
	return e
}
