package prometheus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/history"
	"rocectl/internal/read/metric"
)

// One query asks for batchHosts, and at most parallelQueries are open.
const (
	batchHosts      = 16
	parallelQueries = 4
)

// sighting says that a query at one time is answered from the scrape at another.
type sighting struct{ query, scrape time.Time }

func sightingOf(p point) sighting { return sighting{p.time, unixTime(p.value)} }

// watch is the first and last scrape of a host's latest boot in a range: counters from before a reboot give no rise.
type watch struct {
	host        string
	first, last sighting
}

func (s *Server) watches(ctx context.Context, r history.Range, asked []string) ([]*watch, error) {
	boots, err := s.over(ctx, fmt.Sprintf("max by (host, boot) (timestamp(%s))", metric.Host.Name), r)
	if err != nil {
		return nil, err
	}
	byHost, wanted, earliest := map[string]*watch{}, among(asked), r.Until
	for _, boot := range boots {
		host := boot.Labels[metric.HostLabel]
		if host == "" || len(boot.Values) == 0 || len(asked) > 0 && !wanted(host) {
			continue
		}
		w := &watch{host, sightingOf(boot.Values[0]), sightingOf(boot.Values[len(boot.Values)-1])}
		if held := byHost[host]; held == nil || w.last.scrape.After(held.last.scrape) {
			byHost[host] = w
		}
		if w.first.query.Before(earliest) {
			earliest = w.first.query
		}
	}
	// A history that fills little of the range needs shorter steps, or its first and last scrapes would be the same.
	if closer := (history.Range{Since: earliest.Add(-stepOf(r)), Until: r.Until}); len(byHost) > 0 && stepOf(closer) <= stepOf(r)/2 {
		return s.watches(ctx, closer, asked)
	}
	return slices.SortedFunc(maps.Values(byHost), func(a, b *watch) int { return fabric.CompareNames(a.host, b.host) }), nil
}

// evidence fetches the counters at each watch's first scrape, and everything at its last.
func (s *Server) evidence(ctx context.Context, watches []*watch) (*fabric.Evidence, error) {
	type request struct {
		at   int64
		last bool
	}
	requests := map[request][]*metric.Scrape{}
	var scrapes []*metric.Scrape
	want := func(host string, when sighting, last bool) {
		scrape, r := &metric.Scrape{Host: host, Time: when.scrape}, request{when.query.UnixMilli(), last}
		scrapes, requests[r] = append(scrapes, scrape), append(requests[r], scrape)
	}
	for _, w := range watches {
		if w.first.scrape.Before(w.last.scrape) {
			want(w.host, w.first, false)
		}
		want(w.host, w.last, true)
	}
	observed := make(map[*metric.Scrape]*fabric.Evidence, len(scrapes))
	for _, scrape := range scrapes {
		observed[scrape] = new(fabric.Evidence)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	for r, all := range requests {
		metrics := metric.Counters()
		if r.last {
			metrics = slices.Concat(metrics, metric.Settings(), []*metric.Metric{metric.Problem})
		}
		for batch := range slices.Chunk(all, batchHosts) {
			group.Go(func() error {
				err := s.fill(ctx, batch, metrics, time.UnixMilli(r.at))
				for _, scrape := range batch { // evidence is a fraction of the size of its series
					*observed[scrape], scrape.Series = *scrape.Evidence(), nil
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	e := new(fabric.Evidence)
	for _, scrape := range scrapes {
		e.Add(observed[scrape])
	}
	return e, nil
}

func (s *Server) fill(ctx context.Context, scrapes []*metric.Scrape, metrics []*metric.Metric, at time.Time) error {
	byHost := map[string]*metric.Scrape{}
	for _, scrape := range scrapes {
		byHost[scrape.Host] = scrape
	}
	samples, err := s.at(ctx, selector(metrics, fabric.SortedNames(byHost)), at)
	for _, sample := range samples {
		if scrape := byHost[sample.Labels[metric.HostLabel]]; scrape != nil {
			scrape.Series = append(scrape.Series, metric.Series{Name: sample.Labels[nameLabel], Labels: sample.Labels, Value: sample.Value.value})
		}
	}
	return err
}
