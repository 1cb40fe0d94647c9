// Package metric names rocectl's Prometheus metrics, and turns a host's settings and counters into series and back.
package metric

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Type is a metric's Prometheus type.
type Type string

// The types.
const (
	Gauge   Type = "gauge"
	Counter Type = "counter"
)

// HostLabel is on every series, before the metric's own labels.
const HostLabel = "host"

// Metric describes one metric. Names and labels are fixed: alerts, dashboards and stored history use them.
type Metric struct {
	Name   string
	Type   Type
	Help   string
	Labels []string
}

func gauge(name, help string, labels ...string) *Metric {
	return &Metric{"rocectl_" + name, Gauge, help, labels}
}

// The metrics that are neither settings nor counters.
var (
	Build     = gauge("build_info", "The version of rocectl.", "version")
	CheckTime = gauge("check_timestamp_seconds", "When the settings were last read and judged.")
	Design    = gauge("design_valid", "1 if the design file loads; 0 if it no longer does, and its last good content is in use. Absent without a design.")
	InDesign  = gauge("host_in_design", "1 if the design names this host. Absent without a design.")
	Problem   = gauge("read_problem_info", "Something that could not be read. The kind missing is a device that gave no answer.", "kind", "message")

	Findings = gauge("findings", "Places at which a rule finds a fault that is not waived. A rule that could judge nothing has no series.", "rule", "severity")
	Finding  = gauge("finding_info", "One fault at one place, waived or not.", "rule", "severity", "port", "waived", "message")
	Unjudged = gauge("unjudged_places", "Places at which a rule lacked a fact.", "rule")

	PortUp    = gauge("port_up", "1 if the RDMA port is active.", "port")
	PortSpeed = gauge("port_speed_bytes_per_second", "The rate of an RDMA port that is active.", "port")
)

// All lists every metric.
func All() []*Metric {
	all := []*Metric{Findings, Finding, Unjudged, PortUp, PortSpeed}
	return slices.Concat(all, Counters(), Settings(), []*Metric{Build, CheckTime, Design, InDesign, Problem})
}

// Page collects one host's series in the text exposition format. It writes them itself: the client library's
// protobuf runtime would add megabytes to the memory of every command, preflight among them.
type Page struct {
	host    string
	metrics []*Metric
	lines   map[*Metric][]byte
}

// NewPage returns an empty page.
func NewPage(host string) *Page { return &Page{host: host, lines: map[*Metric][]byte{}} }

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendLabel(line []byte, before byte, name, value string) []byte {
	line = append(append(append(line, before), name...), `="`...)
	return append(append(line, escapeLabel.Replace(strings.ToValidUTF8(value, "\uFFFD"))...), '"')
}

// Add adds a series, with a value for each of the metric's labels. An empty one is left out.
func (p *Page) Add(m *Metric, value float64, labels ...string) {
	text, begun := p.lines[m]
	if !begun {
		p.metrics, text = append(p.metrics, m), fmt.Appendf(nil, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", m.Name, m.Help, m.Type)
	}
	text = appendLabel(append(text, m.Name...), '{', HostLabel, p.host)
	for i, label := range labels {
		if label != "" {
			text = appendLabel(text, ',', m.Labels[i], label)
		}
	}
	p.lines[m] = append(strconv.AppendFloat(append(text, "} "...), value, 'f', -1, 64), '\n')
}

// AddFlag adds a series that is 1 or 0.
func (p *Page) AddFlag(m *Metric, on bool, labels ...string) {
	if on {
		p.Add(m, 1, labels...)
	} else {
		p.Add(m, 0, labels...)
	}
}

// Write writes the page. Pages that share no metric may follow each other.
func (p *Page) Write(w io.Writer) error {
	for _, m := range p.metrics {
		if _, err := w.Write(p.lines[m]); err != nil {
			return err
		}
	}
	return nil
}
