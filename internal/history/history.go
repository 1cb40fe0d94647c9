// Package history reads from Prometheus what `rocectl serve` and NCCL Inspector exported. It gives the settings and
// counters back as evidence for the ordinary rules, and says when a job slowed down.
package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"rocectl/internal/fabric"
	"rocectl/internal/hostlist"
	"rocectl/internal/metric"
	"rocectl/internal/rules"
)

// Query says which part of the history to read.
type Query struct {
	Range
	Hosts []string // with none, and no job, every host
	Job   string   // a Slurm job, as NCCL Inspector labels it
}

// Timeline is what happened in a range.
type Timeline struct {
	Range
	// Judged is the part of the range that the evidence is from: the worst slowdown, or else all of it.
	Judged Range `json:"judged"`
	// Jobs counts those whose bus bandwidth was recorded for long enough to show a slowdown.
	Jobs      int         `json:"jobs"`
	Slowdowns []*Slowdown `json:"slowdowns"` // the worst first
	Episodes  []*Episode  `json:"episodes"`  // in order of time
}

// Episode is a stretch in which `serve` found an error that was not there at the start of the range, or not at its end.
type Episode struct {
	Rule  rules.ID  `json:"rule"`
	Hosts []string  `json:"hosts"`
	Began time.Time `json:"began,omitzero"` // zero if that was before the range
	Ended time.Time `json:"ended,omitzero"` // when it was last seen; zero if it lasted
}

// Read returns each host's settings at the end of the time judged, with its counters at both ends.
// A host that was asked for and has no history is a Missing problem.
func (s *Server) Read(ctx context.Context, q Query) (*fabric.Evidence, *Timeline, error) {
	t := &Timeline{Range: q.Range, Judged: q.Range, Slowdowns: []*Slowdown{}}
	jobs, err := s.jobs(ctx, q.Range)
	if err != nil {
		return nil, nil, err
	}
	asked := q.Hosts
	if q.Job != "" {
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.id == q.Job })
		if i < 0 {
			return nil, nil, fmt.Errorf("%s has no NCCL Inspector metrics across hosts for job %s in that time: name its hosts with -w", s.name, q.Job)
		}
		asked, t.Judged = slices.Concat(asked, jobs[i].hosts), jobs[i].Range
	}
	for _, j := range jobs {
		if q.Job != "" && j.id != q.Job || len(asked) > 0 && len(j.hosts) > 0 && shared(j.hosts, asked) == 0 {
			continue
		}
		slow, judged := j.slowdown(jobs)
		if judged {
			t.Jobs++
		}
		if slow != nil {
			t.Slowdowns = append(t.Slowdowns, slow)
		}
	}
	slices.SortStableFunc(t.Slowdowns, func(a, b *Slowdown) int { return cmp.Compare(b.cost(), a.cost()) })
	if len(t.Slowdowns) > 0 {
		t.Judged = t.Slowdowns[0].during
	}

	watches, err := s.watches(ctx, t.Judged, asked)
	if err != nil {
		return nil, nil, err
	}
	if len(watches) == 0 && t.Jobs == 0 {
		whose := ""
		if len(asked) > 0 {
			whose = " for " + hostlist.Fold(asked)
		}
		return nil, nil, fmt.Errorf("%s has no %s%s from %s to %s: does it scrape `rocectl serve`?",
			s.name, metric.Host.Name, whose, t.Judged.Since.Format(time.RFC3339), t.Judged.Until.Format(time.RFC3339))
	}
	e, err := s.evidence(ctx, watches)
	if err != nil {
		return nil, nil, err
	}
	if t.Episodes, err = s.episodes(ctx, q.Range, asked); err != nil {
		return nil, nil, err
	}
	e.Problems = slices.Concat(e.Problems, gaps(watches, asked, t.Judged), s.problems())
	return e, t, nil
}

// among returns a test of whether a host is one of names, with or without its domain.
func among(names []string) func(host string) bool {
	short := map[string]bool{}
	for _, name := range names {
		short[fabric.ShortName(name)] = true
	}
	return func(host string) bool { return short[fabric.ShortName(host)] }
}

// shared counts the hosts of a that are in b.
func shared(a, b []string) int { return len(a) - len(slices.DeleteFunc(slices.Clone(a), among(b))) }

// gaps names the hosts whose history is absent or ends early.
func gaps(watches []*watch, asked []string, r Range) (problems []*fabric.Problem) {
	kind := fabric.Unreachable
	if len(asked) > 0 {
		kind = fabric.Missing
	}
	var watched []string
	for _, w := range watches {
		if watched = append(watched, w.host); w.last.query.Before(r.Until) {
			problems = append(problems, &fabric.Problem{Kind: kind, Device: w.host, Message: "its metrics end at " + w.last.scrape.Format(time.RFC3339)})
		}
	}
	for _, host := range slices.DeleteFunc(slices.Compact(slices.SortedFunc(slices.Values(asked), fabric.CompareNames)), among(watched)) {
		problems = append(problems, &fabric.Problem{Kind: fabric.Missing, Device: host, Message: "Prometheus has no metrics of `rocectl serve` from it in that time"})
	}
	if len(watches)+len(asked) == 0 {
		problems = append(problems, &fabric.Problem{Kind: fabric.Missing, Message: "Prometheus has no metrics of `rocectl serve` in that time"})
	}
	return problems
}

// episodes lists the errors that came or went. Hosts with the same times share an episode.
func (s *Server) episodes(ctx context.Context, r Range, asked []string) ([]*Episode, error) {
	step := r.step()
	query := fmt.Sprintf(`max by (host, rule) (max_over_time(%s{severity="error"}[%s]) or %[1]s{severity="error"}) > 0`, metric.Findings.Name, seconds(step))
	found, err := s.over(ctx, query, r)
	if err != nil {
		return nil, err
	}
	type key struct {
		rule         rules.ID
		began, ended time.Time
	}
	episodes, byKey, wanted := []*Episode{}, map[key]*Episode{}, among(asked)
	for _, series := range found {
		host := series.Labels[metric.HostLabel]
		if len(series.Values) == 0 || len(asked) > 0 && !wanted(host) {
			continue
		}
		k := key{rule: rules.ID(series.Labels["rule"])}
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
			byKey[k] = &Episode{Rule: k.rule, Began: k.began, Ended: k.ended}
			episodes = append(episodes, byKey[k])
		}
		byKey[k].Hosts = append(byKey[k].Hosts, host)
	}
	for _, e := range episodes {
		slices.SortFunc(e.Hosts, fabric.CompareNames)
	}
	slices.SortFunc(episodes, func(a, b *Episode) int {
		return cmp.Or(a.Began.Compare(b.Began), a.Ended.Compare(b.Ended), cmp.Compare(a.Rule, b.Rule))
	})
	return episodes, nil
}
