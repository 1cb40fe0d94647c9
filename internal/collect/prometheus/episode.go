package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/history"
	"rocectl/internal/read/metric"
)

// episodes lists the errors that came or went. Hosts with the same times share an episode.
func (s *Server) episodes(ctx context.Context, r history.Range, asked []string) ([]*history.Episode, error) {
	step := stepOf(r)
	query := fmt.Sprintf(`max by (host, rule) (max_over_time(%s{severity="error"}[%s]) or %[1]s{severity="error"}) > 0`, metric.Findings.Name, seconds(step))
	found, err := s.over(ctx, query, r)
	if err != nil {
		return nil, err
	}
	type key struct {
		rule         string
		began, ended time.Time
	}
	episodes, byKey, wanted := []*history.Episode{}, map[key]*history.Episode{}, among(asked)
	for _, series := range found {
		host := series.Labels[metric.HostLabel]
		if len(series.Values) == 0 || len(asked) > 0 && !wanted(host) {
			continue
		}
		k := key{rule: series.Labels["rule"]}
		if first := series.Values[0].time; first.Sub(r.Since) >= step {
			k.began = first
		}
		if last := series.Values[len(series.Values)-1].time; r.Until.Sub(last) > step/2 {
			k.ended = last
		}
		if k.began.IsZero() && k.ended.IsZero() {
			continue
		}
		if byKey[k] == nil {
			byKey[k] = &history.Episode{Rule: k.rule, Began: k.began, Ended: k.ended}
			episodes = append(episodes, byKey[k])
		}
		byKey[k].Hosts = append(byKey[k].Hosts, host)
	}
	for _, e := range episodes {
		slices.SortFunc(e.Hosts, fabric.CompareNames)
	}
	slices.SortFunc(episodes, func(a, b *history.Episode) int {
		return cmp.Or(a.Began.Compare(b.Began), a.Ended.Compare(b.Ended), cmp.Compare(a.Rule, b.Rule))
	})
	return episodes, nil
}
