// Package nostest holds what the tests of switch systems have in common.
package nostest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/path"
	"rocectl/internal/roce"
	"rocectl/internal/source"
	"rocectl/internal/testenv"
)

// TB is what testing.T and rapid.T share.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Switch is what a system made of some text.
type Switch struct {
	*fabric.Device
	Problems []*fabric.Problem
	tb       TB
}

// Corpus returns a public sample of a system.
func Corpus(tb testing.TB, system nos.System, file string) string {
	tb.Helper()
	data, err := os.ReadFile(testenv.Shared(tb, "corpus", "switch", system.Name, file))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// Read reads text, which must be understood, as the output of a command, which may be "".
func Read(tb TB, system nos.System, command, text string) Switch {
	tb.Helper()
	return ReadBlock(tb, system, source.FromText("switch.txt", text, strings.Fields(command)...))
}

// ReadBlock reads a block, which must be understood.
func ReadBlock(tb TB, system nos.System, b *source.Block) Switch {
	tb.Helper()
	if !system.Read(b) || b.Device.Kind != fabric.Switch || b.Device.OS.Value != system.Name {
		tb.Fatalf("not read as %s:\n%.400s", system.Name, b.Text())
	}
	return Switch{fabric.Resolve(b.Evidence).Devices[0], b.Evidence.Problems, tb}
}

// At returns a port, which must exist.
func (s Switch) At(name string) *fabric.Port {
	s.tb.Helper()
	p := s.Port(name)
	if p == nil {
		s.tb.Fatalf("no port %s among %v", name, s.Interfaces.Names())
	}
	return p
}

// Show gives a fact's value, "unset", or "?".
func Show[T any](f fabric.Fact[T]) string {
	switch {
	case f.Unknown():
		return "?"
	case !f.Has():
		return string(f.Status)
	}
	return fmt.Sprint(f.Value)
}

// Treats says in one line what a port does with a code point.
func (s Switch) Treats(port string, dscp roce.DSCP) string {
	s.tb.Helper()
	p := s.At(port)
	priority, known := path.Classify(p, path.Packet{DSCP: dscp}).Get()
	if !known {
		return "priority ?"
	}
	t := path.Egress(p, priority)
	line := fmt.Sprintf("priority %d queue %s lossless %s ecn %s", priority, Show(t.Queue), Show(t.Lossless), Show(t.ECN))
	if t.Schedule.Value.Strict {
		line += " strict"
	}
	return line
}

// Counter gives a native counter of a port, or "?".
func (s Switch) Counter(port, name string) string {
	s.tb.Helper()
	for _, sample := range s.At(port).Wire.Samples {
		if n, ok := sample.Counters.Get(name); ok {
			return fmt.Sprint(n)
		}
	}
	return "?"
}

// Kinds lists the problems, as "skipped:3 damaged:9".
func (s Switch) Kinds() string {
	var kinds []string
	for _, p := range s.Problems {
		kinds = append(kinds, fmt.Sprintf("%s:%d", p.Kind, p.Origin.Line))
	}
	return strings.Join(kinds, " ")
}

// Holds reports whether a word is anywhere in the facts, their origins or the problems.
func (s Switch) Holds(word string) bool {
	s.tb.Helper()
	data, err := json.Marshal([]any{s.Device, s.Problems})
	if err != nil {
		s.tb.Fatalf("%v", err)
	}
	return strings.Contains(string(data), word)
}

// Equal fails the test unless each value prints as the text that follows it.
func Equal(tb testing.TB, gotThenWant ...any) {
	tb.Helper()
	for i := 0; i < len(gotThenWant); i += 2 {
		if got, want := fmt.Sprint(gotThenWant[i]), fmt.Sprint(gotThenWant[i+1]); got != want {
			tb.Errorf("check %d: got %q, want %q", i/2+1, got, want)
		}
	}
}

// Offer gives text to a system, and fails if it changes anything while declining.
func Offer(tb TB, system nos.System, text string) (understood bool) {
	tb.Helper()
	b := source.FromText("switch.txt", text)
	understood = system.Read(b)
	if !understood && (len(b.Device.Interfaces)+len(b.Evidence.Problems) > 0 || b.Device.Kind == fabric.Switch) {
		tb.Fatalf("declined, but changed the evidence")
	}
	fabric.Resolve(b.Evidence)
	return understood
}

// Cuts cuts text at every line and in the middle of each, and fails if a word of what summary says
// of a port is then neither "?" nor what it is for the whole text.
func Cuts(tb TB, system nos.System, text, port string, summary func(Switch) string) {
	tb.Helper()
	whole := strings.Fields(summary(Read(tb, system, "", text)))
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		for _, at := range []int{max(end-3, 0), end} {
			b := source.FromText("switch.txt", text[:at])
			if !system.Read(b) {
				continue
			}
			s := Switch{fabric.Resolve(b.Evidence).Devices[0], nil, tb}
			if s.Port(port) == nil {
				continue
			}
			for i, word := range strings.Fields(summary(s)) {
				if word != "?" && (i >= len(whole) || word != whole[i]) {
					tb.Fatalf("cut after %q: got %q, but whole it is %q", text[max(at-60, 0):at], summary(s), whole)
				}
			}
		}
	}
}
