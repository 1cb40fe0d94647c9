package hosttool

import (
	"maps"
	"strings"
	"testing"

	"rocectl/internal/fabric"
	"rocectl/internal/fabric/factpath"
	"rocectl/internal/source"
)

type facts = factpath.Facts

func block(name, command, text string) *source.Block {
	words, _, piped := strings.Cut(command, " | ")
	b := source.FromText(name, text, strings.Fields(words)...)
	if b.Filtered, b.Cut = piped, b.Cut && text != ""; command == "" {
		b.Command = nil
	} else {
		b.Prompt = source.Line{Number: 1, Text: "$ " + command}
	}
	return b
}

func resolve(tb testing.TB, e *fabric.Evidence) facts {
	tb.Helper()
	got := facts{}
	for _, d := range fabric.Resolve(e).Devices {
		maps.Copy(got, factpath.OfDevice(tb, d))
	}
	for _, p := range e.Problems {
		got["problem"] = string(p.Kind)
	}
	return got
}
