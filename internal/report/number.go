package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/model/roce"
)

// significant rounds to some significant digits, or to all that come before the point. It writes no exponent.
func significant(v float64, digits int) string {
	if v == 0 {
		return "0"
	}
	decimals := max(digits-1-int(math.Floor(math.Log10(math.Abs(v)))), 0)
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	if decimals > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// Figure gives a measurement to four digits, or "-" for none.
func Figure(v float64) string {
	if v == 0 {
		return "-"
	}
	return significant(v, 4)
}

func kilobytes(n roce.Bytes) string { return fmt.Sprintf("%.0f KB", float64(n)/1000) }

// rounded keeps three digits of a duration, or its whole seconds.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit)
}
