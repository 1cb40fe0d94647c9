package prometheus

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/model/history"
)

const (
	defaultLength = time.Hour
	// maxLength bounds a range. Its steps are then three hours long.
	maxLength = 31 * 24 * time.Hour
	steps     = 240
)

func stepOf(r history.Range) time.Duration {
	return max((r.Until.Sub(r.Since) / steps).Truncate(time.Second), time.Second)
}

// ParseRange reads the two ends of a range. With no until it ends now, and with no since it is an hour long.
// A time with no zone is in now's.
func ParseRange(since, until string, now time.Time) (history.Range, error) {
	r := history.Range{Until: now}
	var err error
	if until != "" {
		if r.Until, err = parseTime(until, now); err != nil {
			return r, fmt.Errorf("--until: %w", err)
		}
	}
	if r.Since = r.Until.Add(-defaultLength); since != "" {
		if r.Since, err = parseTime(since, now); err != nil {
			return r, fmt.Errorf("--since: %w", err)
		}
	}
	if r.Until.After(now) {
		r.Until = now
	}
	r.Since, r.Until = r.Since.Truncate(time.Millisecond).UTC(), r.Until.Truncate(time.Millisecond).UTC()
	switch length := r.Until.Sub(r.Since); {
	case length <= 0:
		return r, errors.New("--since must be in the past, and before --until")
	case length > maxLength:
		return r, fmt.Errorf("the range is over the limit of %d days", maxLength/(24*time.Hour))
	}
	return r, nil
}

func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	relative := strings.ToLower(text)
	if relative == "now" {
		return now, nil
	}
	relative = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(relative, "now"), "-"), " ago")
	if d, err := time.ParseDuration(relative); err == nil {
		return now.Add(-d), nil
	}
	if digits, inDays := strings.CutSuffix(relative, "d"); inDays {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	const year2001, millis = 1e9, 1e3
	switch n, _ := strconv.ParseFloat(text, 64); {
	case n >= year2001 && n < 10*year2001:
		return time.UnixMilli(int64(n * millis)), nil
	case n >= millis*year2001 && n < 10*millis*year2001: // as in a Grafana link
		return time.UnixMilli(int64(n)), nil
	}
	spaced := strings.Replace(strings.Replace(strings.ToUpper(text), " UTC", "Z", 1), "T", " ", 1)
	for _, layout := range []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04Z07:00", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, spaced, now.Location()); err == nil {
			return t, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			t := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if t.After(now) {
				t = t.AddDate(0, 0, -1)
			}
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write it as 2h, 14:05, 2026-03-01T14:05:00Z or Unix seconds", text)
}
