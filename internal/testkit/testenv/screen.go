package testenv

import (
	"bytes"
	"unicode/utf8"
)

// Screen is the number of rows in one screen, which is 120 columns wide.
const Screen = 40

// ScreenRows returns how many rows text takes on that screen, with long lines wrapped.
func ScreenRows(text []byte) (rows int) {
	const columns = 120
	for line := range bytes.Lines(text) {
		rows += 1 + max(utf8.RuneCount(bytes.TrimSuffix(line, []byte("\n")))-1, 0)/columns
	}
	return rows
}
