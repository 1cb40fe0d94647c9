// Package phrase words counts and lists for people.
package phrase

import (
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Count gives a number with its noun: "1 host", "2,048 hosts", "2 switches".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return english.Sprintf("%d %s", n, noun)
}

// Brief joins items, and cuts the list to about width characters.
func Brief(items []string, width int) string {
	text := strings.Join(items, ", ")
	if len(text) <= width {
		return text
	}
	cut := strings.LastIndexByte(text[:width], ',')
	if cut < 0 {
		return strings.ToValidUTF8(text[:width], "") + "..."
	}
	return text[:cut] + ",..."
}
