package fakefleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// transcript is a terminal session being written.
type transcript struct {
	bytes.Buffer
	prompt string
}

func (t *transcript) line(format string, args ...any) {
	fmt.Fprintf(t, format, args...)
	t.WriteByte('\n')
}

func (t *transcript) typed(format string, args ...any) {
	t.WriteString(t.prompt)
	t.line(format, args...)
}

// object is a JSON object. Its keys are written in order, as NVUE writes them.
type object map[string]any

func (t *transcript) json(document object) {
	encoder := json.NewEncoder(t)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // strings and numbers, into memory
}

// table writes rows under a heading that is underlined with dashes.
func (t *transcript) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	write := func(cell func(i int) string) {
		cells := make([]string, len(widths))
		for i, width := range widths {
			cells[i] = fmt.Sprintf("%-*s", width, cell(i))
		}
		t.line("%s", strings.Join(cells, "  "))
	}
	for n, row := range rows {
		write(func(i int) string { return row[i] })
		if n == 0 {
			write(func(i int) string { return strings.Repeat("-", widths[i]) })
		}
	}
}

// sampled writes two samples with their times, on a device that has a shell.
func (t *transcript) sampled(write func(sample int)) {
	for sample := range samples {
		if sample > 0 {
			t.typed("sleep %.0f", interval.Seconds())
		}
		t.typed("date")
		t.line("%s", sampleTime(sample).Format("Mon Jan _2 15:04:05 MST 2006"))
		write(sample)
	}
}

// applied writes a rendered config as the switch shows it afterwards: without the comments and the steps that stage it.
func (t *transcript) applied(config string, steps ...string) {
	for line := range strings.Lines(config) {
		if !slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(line, step) }) {
			t.WriteString(line)
		}
	}
}
