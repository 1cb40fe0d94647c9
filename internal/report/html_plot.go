package report

import (
	"fmt"

	"rocectl/internal/model/roce"
	"rocectl/internal/report/page"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
)

// plotScales are shared by plots that are to be compared.
type plotScales struct {
	queue roce.Bytes
	gbps  float64
}

// fit widens the scales to hold some ports.
func (s *plotScales) fit(ports []engine.PortReport) {
	for i := range ports {
		s.queue, s.gbps = max(s.queue, ports[i].PeakQueue), max(s.gbps, ports[i].Speed.Gbps())
	}
}

// heading heads a table whose rows have some labels, and then a port's plots.
func (s *plotScales) heading(labels ...string) []page.Span {
	return pageSpans(Cells(append(labels, "QUEUE, 0 to "+kilobytes(s.queue), fmt.Sprintf("RATE, 0 to %g Gb/s", s.gbps), "PAUSED, 0 to 100%")...)...)
}

func portLabel(p *engine.PortReport) Span { return Plain.Of("%s to %s", p.End, p.Peer.Node) }

// plots draws a port's queue, rate and pause time, over a span of time that is no shorter than its run.
func (s *plotScales) plots(r *twin.Result, p *engine.PortReport, span engine.Time) []page.Span {
	plot := func(values []float64, top float64, label string) page.Span {
		return page.Span{Plot: &page.Plot{
			Values: values, Top: top, Step: float64(r.SampleInterval), End: float64(r.Elapsed), Span: float64(span), Label: label,
		}}
	}
	var series engine.Series // an idle port has none
	if p.Series != nil {
		series = *p.Series
	}
	queue := make([]float64, len(series.QueueBytes))
	for i, bytes := range series.QueueBytes {
		queue[i] = float64(bytes)
	}
	sum := p.Priorities.Sum()
	return []page.Span{
		plot(queue, float64(s.queue), fmt.Sprintf("peak %s; drops: %v", kilobytes(p.PeakQueue), sum.Drops)),
		plot(series.Gbps, s.gbps, fmt.Sprintf("mean %.0f Gb/s", float64(sum.TxBytes)*8e-9/max(r.Elapsed, 1).Seconds())),
		plot(series.Paused, 1, fmt.Sprintf("%.0f%% of the run", r.PausedPercent(p))),
	}
}
