package intake

import (
	"math"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/model/fabric"
)

// clock is what a transcript tells of the time on one device.
type clock struct {
	slept time.Duration // in the device's own output, beyond what the whole file slept

	time   time.Time // the last that date printed
	offset time.Duration
	step   int
}

func (f *file) now(o *observation) fabric.Moment {
	at := fabric.Moment{Step: f.step, Offset: f.slept + o.slept}
	if !o.time.IsZero() {
		at.Time = o.time.Add(at.Offset - o.offset)
	}
	return at
}

func (f *file) setTime(o *observation, t time.Time) {
	f.step++
	o.time, o.offset, o.step = t, f.slept+o.slept, f.step
}

// shareTime passes the time from the shell where a command was typed to the device where it ran, if that is news there.
func (f *file) shareTime(from, to *observation) {
	if from.step > to.step {
		f.setTime(to, f.now(from).Time)
	}
}

var dateLayouts = []string{
	"Mon Jan 2 15:04:05 MST 2006", "Mon Jan 2 3:04:05 PM MST 2006", "Mon 2 Jan 2006 3:04:05 PM MST",
	"Mon 2 Jan 15:04:05 MST 2006", "Mon 2 Jan 2006 15:04:05 MST", "Mon, 2 Jan 2006 15:04:05 -0700",
	time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime,
	"15:04:05 MST Mon Jan 2 2006", "Mon Jan 2 15:04:05 2006", // show clock
}

// parseDate reads what date prints. A zone given only by its letters is taken as UTC, which keeps intervals right.
func parseDate(text string) (time.Time, bool) {
	if text = strings.TrimSpace(text); len(text) < 10 || len(text) > 40 {
		return time.Time{}, false
	}
	seconds, fraction, _ := strings.Cut(text, ".")
	if whole, err := strconv.ParseUint(seconds, 10, 32); err == nil && whole >= 1e9 {
		nanos, err := strconv.ParseUint((fraction + "000000000")[:9], 10, 32)
		return time.Unix(int64(whole), int64(nanos)).UTC(), err == nil
	}
	if strings.Count(text, ":") < 2 {
		return time.Time{}, false
	}
	for _, layout := range dateLayouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// sleepTime adds up the arguments of sleep.
func sleepTime(args []string) (total time.Duration) {
	for _, arg := range args {
		if d, err := time.ParseDuration(arg); err == nil && d > 0 {
			total += d
		} else if seconds, err := strconv.ParseFloat(arg, 64); err == nil && seconds > 0 && seconds < math.MaxInt32 {
			total += time.Duration(seconds * float64(time.Second))
		}
	}
	return total
}
