package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rocectl/internal/model/roce"
)

// PCPMap gives the priority of each VLAN priority code point.
type PCPMap [roce.Priorities]roce.Priority

// DSCPMap gives the priorities that each code point is mapped to. A DCB table can list several for one.
type DSCPMap struct {
	To [roce.DSCPs]roce.PrioritySet
	// Complete says that the listing was whole. A code point that it lacks is then unmapped, and
	// takes whatever the firmware holds.
	Complete bool
}

// UniformDSCPMap returns the usual default: eight code points to each priority.
func UniformDSCPMap() DSCPMap {
	m := DSCPMap{Complete: true}
	for d := range roce.DSCP(roce.DSCPs) {
		m.Map(d, roce.Priority(d>>3))
	}
	return m
}

// Map sends d to p alone.
func (m *DSCPMap) Map(d roce.DSCP, p roce.Priority) { m.To[d] = roce.SetOf(p) }

// Priority returns where d goes, if it is listed exactly once.
func (m DSCPMap) Priority(d roce.DSCP) (roce.Priority, bool) { return m.To[d].Only() }

func (m DSCPMap) union(other DSCPMap, newer bool) (DSCPMap, bool) {
	if newer && other.Complete {
		return other, true
	}
	agree := true
	for d, theirs := range other.To {
		mine := m.To[d]
		agree = agree && (mine == theirs || mine == 0 && !m.Complete || theirs == 0 && !other.Complete)
		if theirs != 0 {
			m.To[d] = theirs
		}
	}
	m.Complete = m.Complete || other.Complete
	return m, agree
}

const partialMark = "..."

// String gives runs of code points, as "0-7:0 24:2,3", ending in "..." if the map is partial.
func (m DSCPMap) String() string {
	var runs []string
	for first, last := 0, 0; first < roce.DSCPs; first = last + 1 {
		for last = first; last+1 < roce.DSCPs && m.To[last+1] == m.To[first]; {
			last++
		}
		switch {
		case m.To[first] == 0:
		case first == last:
			runs = append(runs, fmt.Sprintf("%d:%s", first, m.To[first]))
		default:
			runs = append(runs, fmt.Sprintf("%d-%d:%s", first, last, m.To[first]))
		}
	}
	if !m.Complete {
		runs = append(runs, partialMark)
	}
	return strings.Join(runs, " ")
}

// MarshalText implements encoding.TextMarshaler.
func (m DSCPMap) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what String writes.
func (m *DSCPMap) UnmarshalText(data []byte) error {
	text, partial := strings.CutSuffix(string(data), partialMark)
	*m = DSCPMap{Complete: !partial}
	for run := range strings.FieldsSeq(text) {
		span, to, _ := strings.Cut(run, ":")
		from, until, _ := strings.Cut(span, "-")
		first, errFirst := roce.ParseDSCP(from)
		last, errLast := roce.ParseDSCP(cmp.Or(until, from))
		set, errSet := roce.ParsePrioritySet(to)
		if err := errors.Join(errFirst, errLast, errSet); err != nil {
			return err
		}
		for d := first; d <= last; d++ {
			m.To[d] = set
		}
	}
	return nil
}
