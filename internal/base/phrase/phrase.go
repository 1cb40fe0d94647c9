// Package phrase words counts and lists for people.
package phrase

import (
	"strconv"
	"strings"
	"time"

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

// Span gives a length of time in the unit that suits it: "0.25 s", "10 s", "5 minutes", "7 days".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return Count(int(d.Round(day)/day), "day")
	case d >= 2*time.Hour:
		return Count(int(d.Round(time.Hour)/time.Hour), "hour")
	case d >= 2*time.Minute:
		return Count(int(d.Round(time.Minute)/time.Minute), "minute")
	}
	if d >= time.Second {
		d = d.Round(time.Second / 10)
	}
	return strconv.FormatFloat(d.Round(time.Microsecond).Seconds(), 'f', -1, 32) + " s"
}
