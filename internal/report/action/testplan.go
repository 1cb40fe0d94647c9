package action

import (
	"fmt"
	"slices"
	"time"

	"rocectl/internal/act/traffic"
	"rocectl/internal/base/hostlist"
	"rocectl/internal/base/phrase"
	"rocectl/internal/model/fabric"
	"rocectl/internal/report"
)

const (
	congestionWarning = "This loads the fabric at line rate. Congestion can pause other jobs that share its switches."
	// maxPlanned is how many pairs the text of a plan lists.
	maxPlanned = 8
)

// Plan is what a test will do.
type Plan struct {
	Test    string   `json:"test"`
	Summary string   `json:"summary"`
	Hosts   []string `json:"hosts"`
	Pairs   []Pair   `json:"pairs,omitzero"`
	// Command is that of the first run.
	Command      string   `json:"command"`
	LimitSeconds float64  `json:"time_limit_s"`
	Notes        []string `json:"notes,omitzero"`
	Busy         []string `json:"busy,omitzero"`
	BusyUnknown  []string `json:"busy_unknown,omitzero"`
	Warning      string   `json:"warning"`
}

// Pair is one direction between two NICs.
type Pair struct {
	From          fabric.Place `json:"from"`
	To            fabric.Place `json:"to"`
	CrossesSpines bool         `json:"crosses_spines,omitzero"` // as far as is known
}

func newPair(p traffic.Pair) Pair {
	return Pair{p.From.Port.Place(), p.To.Port.Place(), p.CrossesSpines()}
}

func (p Pair) String() string { return p.From.String() + " > " + p.To.String() }

func planPerftest(test string, t *traffic.Perftest, nics []*traffic.NIC, pairs []traffic.Pair, problems []*fabric.Problem) *Plan {
	plan := &Plan{Test: test, Command: t.Command(pairs[0]), Warning: congestionWarning}
	hosts := map[string]bool{}
	for _, n := range nics {
		hosts[n.Host] = true
	}
	plan.Hosts = fabric.SortedNames(hosts)
	for _, p := range pairs {
		plan.Pairs = append(plan.Pairs, newPair(p))
	}
	if slices.ContainsFunc(nics, func(n *traffic.NIC) bool { return n.ToS == nil }) {
		plan.Notes = append(plan.Notes, "no design or setting gives a ToS, so packets carry DSCP 0; see -d and --tos")
	}
	for _, p := range problems {
		if p.Kind == fabric.Missing {
			plan.Notes = append(plan.Notes, p.String())
		}
	}
	return plan
}

// PlanPairs begins the answer of test pairs. problems are those of reading the hosts.
func PlanPairs(t *traffic.Pairs, problems []*fabric.Problem) *Test {
	var pairs []traffic.Pair
	for _, round := range t.Rounds {
		pairs = append(pairs, round...)
	}
	plan := planPerftest("pairs", &t.Perftest, t.NICs, pairs, slices.Concat(problems, t.Skipped))
	plan.Summary = fmt.Sprintf("bandwidth and latency of %s, in %s of %s; bad pairs are tried again with other partners",
		phrase.Count(len(t.NICs), "NIC"), phrase.Count(len(t.Rounds), "round"), t.Duration)
	unproven := []string{
		"that the fabric is lossless: one flow fills no queue, so a wrong DSCP, trust, PFC or ECN passes; run rocectl test incast",
		"that jobs use the GID and ToS that this test chose",
	}
	if slices.ContainsFunc(pairs, traffic.Pair.CrossesSpines) {
		unproven = append(unproven, "that every uplink works: each queue pair takes one of the equal-cost paths")
	} else {
		unproven = append(unproven, "that the spines work: no pair is known to cross them")
	}
	if len(t.NICs[0].GPU) == 0 {
		unproven = append(unproven, "that GPUDirect works: add --gpu-memory")
	}
	return &Test{Plan: plan, NotProven: unproven}
}

// PlanIncast begins the answer of test incast.
func PlanIncast(t *traffic.Incast, problems []*fabric.Problem) *Test {
	answer := &Test{Plan: planPerftest("incast", &t.Perftest, t.NICs, slices.Concat(t.Bursts...), slices.Concat(problems, t.Skipped))}
	answer.Plan.Summary = fmt.Sprintf("%s to %s, on %s for %s each, between two samples of counters",
		phrase.Count(len(answer.Plan.Hosts)-1, "sender"), t.Bursts[0][0].To.Host, phrase.Count(len(t.Bursts), "rail"), t.Duration)
	if slices.ContainsFunc(t.Bursts, func(burst []traffic.Pair) bool { return len(burst) == 1 }) {
		answer.NotProven = []string{"that the fabric is lossless: one sender congests nothing, so give 3 hosts or more"}
	}
	return answer
}

// PlanAllToAll begins the answer of test alltoall.
func PlanAllToAll(t *traffic.AllToAll) *Test {
	sets := t.Sets()
	plan := &Plan{Test: "alltoall", Hosts: t.Hosts, Command: t.Command(sets[0]), Warning: congestionWarning}
	switch {
	case t.Bisect:
		plan.Summary = fmt.Sprintf("halves of the hosts, about %d runs for each slow one", traffic.BisectionRuns(len(t.Hosts)))
	case len(t.Suspects) > 0:
		plan.Summary = fmt.Sprintf("%d runs on %d hosts: without %s, and with each suspect in another's place", len(sets), len(sets[0]), hostlist.Fold(t.Suspects))
	default:
		plan.Summary = fmt.Sprintf("one run of %d ranks", len(t.Hosts)*t.GPUs)
	}
	return &Test{Plan: plan}
}

// Print implements report.Document.
func (d *Plan) Print(p *report.Printer) {
	p.Line(report.Strong.Of("Plan for test %s: %s", d.Test, d.Summary))
	rows := [][]report.Span{report.Cells("hosts", hostlist.Fold(d.Hosts))}
	list := func(label string, lines []string) {
		for i, line := range lines[:min(len(lines), maxPlanned+1)] {
			if i == maxPlanned {
				line = fmt.Sprintf("and %d more: --format json lists all", len(lines)-i)
			}
			rows, label = append(rows, report.Cells(label, line)), ""
		}
	}
	var pairs []string
	crossing := 0
	for _, pair := range d.Pairs {
		if pairs = append(pairs, pair.String()); pair.CrossesSpines {
			crossing++
		}
	}
	if list("sends", pairs); crossing > 0 {
		rows = append(rows, report.Cells("", fmt.Sprintf("%d of %d cross the spines", crossing, len(pairs))))
	}
	rows = append(rows, report.Cells("first run", d.Command), report.Cells("time limit", time.Duration(d.LimitSeconds*float64(time.Second)).String()))
	list("note", d.Notes)
	list("busy", d.Busy)
	list("may be busy", d.BusyUnknown)
	p.Table("  ", rows)
	p.Line(report.Doubtful.Of("%s", d.Warning))
}
