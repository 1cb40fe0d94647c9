package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/model/fabric"
)

// rightPlace asks that a cause name the fault's place, and no device that is not at fault.
func (f injection) rightPlace(c *diagnose.Cause) bool {
	named := false
	for _, said := range c.Where {
		if !slices.ContainsFunc(f.places, func(at fabric.Place) bool { return at.Device == said.Device }) {
			return false
		}
		named = named || slices.ContainsFunc(f.places, func(at fabric.Place) bool {
			return at.Device == said.Device && (at.Port == "" || said.Port == "" || samePort(at.Port, said.Port))
		})
	}
	return named
}

// samePort takes an RDMA device, which is all that a missing NIC can be called, for its port.
func samePort(a, b string) bool { return a == b || a == fabric.PortName(b, 1) }

func (f injection) rightKind(c *diagnose.Cause) bool {
	return string(c.Rule) == f.name || slices.Contains(f.answers, string(c.Rule))
}

// mark is how one diagnosis did.
type mark struct {
	right   bool // the first cause is a fault, in kind and place; with no fault, no cause is likely or confirmed
	placed  bool // the first cause is at a fault's place, whatever its kind
	allSeen bool // every fault is among the causes, in kind and place; with no fault, there is no cause at all
}

func grade(faults []injection, causes []*diagnose.Cause) mark {
	if len(faults) == 0 {
		calm := len(causes) == 0 || causes[0].Confidence == diagnose.Possible
		return mark{right: calm, placed: calm, allSeen: len(causes) == 0}
	}
	m := mark{allSeen: true}
	for _, f := range faults {
		rank := slices.IndexFunc(causes, func(c *diagnose.Cause) bool { return f.rightKind(c) && f.rightPlace(c) })
		m.right, m.allSeen = m.right || rank == 0, m.allSeen && rank >= 0
		m.placed = m.placed || len(causes) > 0 && f.rightPlace(causes[0])
	}
	return m
}

// The rows of the table that are not a kind of fault.
const (
	twoFaults = "two faults"
	faulty    = "all with a fault"
	healthy   = "healthy"
)

// tally counts the marks of one row.
type tally struct {
	cases                  int
	right, placed, allSeen [views]int
}

// scores holds a tally for each row.
type scores map[string]*tally

func (s scores) add(o outcome) {
	rows := []string{healthy}
	switch len(o.faults) {
	case 1:
		rows = []string{o.faults[0].name, faulty}
	case 2:
		rows = []string{twoFaults, faulty}
	}
	for _, row := range rows {
		if s[row] == nil {
			s[row] = new(tally)
		}
		t := s[row]
		t.cases++
		for v, m := range o.marks {
			t.right[v], t.placed[v], t.allSeen[v] = t.right[v]+one(m.right), t.placed[v]+one(m.placed), t.allSeen[v]+one(m.allSeen)
		}
	}
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// write prints the scores as Markdown.
func (s scores) write(w io.Writer) {
	fmt.Fprintln(w, "| Fault | Cases | Full evidence | Hosts only | Counters only |\n|---|---|---|---|---|")
	var rows []string
	for _, k := range kinds {
		rows = append(rows, k.name)
	}
	for _, row := range append(rows, twoFaults, faulty) {
		if t := s[row]; t != nil {
			var cells []string
			for v := range views {
				cells = append(cells, fmt.Sprintf("%.0f%% (%.0f%%)", t.percent(t.right[v]), t.percent(t.placed[v])))
			}
			fmt.Fprintf(w, "| %s | %d | %s |\n", row, t.cases, strings.Join(cells, " | "))
		}
	}
	fmt.Fprintln(w)
	if t := s[faulty]; t != nil {
		fmt.Fprintf(w, "With full evidence the first cause is right in %d of %d cases (%.1f%%), and every fault is named in %d (%.1f%%).\n",
			t.right[full], t.cases, t.percent(t.right[full]), t.allSeen[full], t.percent(t.allSeen[full]))
	}
	if t := s[healthy]; t != nil {
		fmt.Fprintf(w, "Of %d healthy fabrics, %d get a likely or confirmed cause with full evidence, %d with hosts only and %d with counters only.\n",
			t.cases, t.cases-t.right[full], t.cases-t.right[hostsOnly], t.cases-t.right[countersOnly])
		fmt.Fprintf(w, "Counting possible causes too, they are %d, %d and %d.\n",
			t.cases-t.allSeen[full], t.cases-t.allSeen[hostsOnly], t.cases-t.allSeen[countersOnly])
	}
}

func (t *tally) percent(n int) float64 { return 100 * float64(n) / float64(t.cases) }
