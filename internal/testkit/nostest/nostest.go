// Package nostest holds what the tests of switch systems have in common.
package nostest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/testenv"
)

// Switch is what a system made of some text.
type Switch struct {
	*fabric.Device
	Problems []*fabric.Problem
	tb       testing.TB
}

// File returns a file's text.
func File(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// Corpus returns the text of a public sample of a system.
func Corpus(tb testing.TB, system nos.System, file string) string {
	tb.Helper()
	return File(tb, testenv.Shared(tb, "corpus", "switch", system.Name, file))
}

// Sample reads a public sample, which must give no problem and no secret. A shell's prompt on its first line gives the command.
func Sample(tb testing.TB, system nos.System, file string) Switch {
	tb.Helper()
	text, command := Corpus(tb, system, file), ""
	if first, rest, _ := strings.Cut(text, "\n"); strings.Contains(first, ":~$ ") {
		_, command, _ = strings.Cut(first, "$ ")
		text = rest
	}
	s := Read(tb, system, command, text)
	Equal(tb, s.Kinds(), "", s.Holds("REDACTED"), false, s.OS.Value, system.Name)
	return s
}

// Read reads text, which must be understood, as the output of a command, which may be "".
func Read(tb testing.TB, system nos.System, command, text string) Switch {
	tb.Helper()
	return ReadBlocks(tb, system, block.FromText("switch.txt", text, strings.Fields(command)...))
}

// ReadBlocks reads blocks as those of one switch. Each must be understood.
func ReadBlocks(tb testing.TB, system nos.System, blocks ...*block.Block) Switch {
	tb.Helper()
	for _, b := range blocks {
		b.Device, b.Evidence = blocks[0].Device, blocks[0].Evidence
		// Port settings that two systems would accept name neither.
		if !system.Read(b) || b.Device.Kind != fabric.Switch || b.Device.OS.Has() && b.Device.OS.Value != system.Name {
			tb.Fatalf("not read as %s:\n%.400s", system.Name, b.Text())
		}
	}
	return resolve(tb, blocks[0])
}

func resolve(tb testing.TB, b *block.Block) Switch {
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
	return strings.Contains(s.encode(), word)
}

func (s Switch) encode() string {
	s.tb.Helper()
	data, err := json.Marshal([]any{s.Device, s.Problems})
	if err != nil {
		s.tb.Fatal(err)
	}
	return string(data)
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
