package exporter

import (
	"strconv"

	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/metric"
)

// addFindings adds what the rules found. A rule that judged something and found nothing counts 0;
// one that judged nothing has no count, which would read as all clear.
func addFindings(page *metric.Page, r *rules.Result) {
	type class struct {
		rule     rules.ID
		severity rules.Severity
	}
	places := map[class]map[fabric.Place]bool{}
	listed := map[[5]string]bool{}
	for _, f := range r.Findings {
		for _, h := range f.Hits {
			// The figures in a hit's detail would make a new series at every check.
			labels := [5]string{string(f.Rule), string(f.Severity), h.Place.Port, strconv.FormatBool(f.Waived), h.Message}
			if !listed[labels] {
				listed[labels] = true
				page.Add(metric.Finding, 1, labels[:]...)
			}
			if c := (class{f.Rule, f.Severity}); !f.Waived {
				if places[c] == nil {
					places[c] = map[fabric.Place]bool{}
				}
				places[c][h.Place] = true
			}
		}
	}
	unjudged := map[rules.ID][]fabric.Place{}
	for _, u := range r.Unknown {
		unjudged[u.Rule] = append(unjudged[u.Rule], u.Where...)
	}
	for _, rule := range rules.All() {
		for _, severity := range []rules.Severity{rules.Error, rules.Warning} {
			if n := len(places[class{rule.ID, severity}]); n > 0 || severity == rule.Severity && r.Checked[rule.ID] > 0 {
				page.Add(metric.Findings, float64(n), string(rule.ID), string(severity))
			}
		}
		if where := unjudged[rule.ID]; len(where) > 0 {
			page.Add(metric.Unjudged, float64(len(rules.SortPlaces(where))), string(rule.ID))
		}
	}
}
