package engine

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"rocectl/internal/model/roce"
)

// Time is simulated time, or a span of it, in picoseconds.
type Time int64

// Units of Time.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond

	// MaxTime bounds every configured span, so that sums of them fit the event queue's keys.
	MaxTime = 3600 * Second

	never Time = 1 << 58
)

var timeUnits = []struct {
	name string
	size Time
}{{"ps", Picosecond}, {"ns", Nanosecond}, {"us", Microsecond}, {"µs", Microsecond}, {"ms", Millisecond}, {"s", Second}}

// Micros returns t in microseconds.
func (t Time) Micros() float64 { return float64(t) / float64(Microsecond) }

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// String rounds t to four significant digits in a unit that suits it.
func (t Time) String() string {
	if t == 0 {
		return "0"
	}
	unit := timeUnits[0]
	for _, u := range timeUnits {
		if u.size <= t && u.size > unit.size {
			unit = u
		}
	}
	return fmt.Sprintf("%.4g%s", float64(t)/float64(unit.size), unit.name)
}

// MarshalJSON writes microseconds; the keys of such values end in _us.
func (t Time) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, t.Micros(), 'f', -1, 64), nil
}

// UnmarshalText reads a number with a unit, such as "1.5us". Only 0 may go without one.
func (t *Time) UnmarshalText(text []byte) error {
	s := strings.ToLower(strings.TrimSpace(string(text)))
	if s == "0" {
		*t = 0
		return nil
	}
	for _, u := range timeUnits {
		number, ok := strings.CutSuffix(s, u.name)
		if !ok {
			continue
		}
		v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if ps := v * float64(u.size); err == nil && ps >= 0 && ps <= float64(MaxTime) {
			*t = Time(math.Round(ps))
			return nil
		}
		break
	}
	return fmt.Errorf("%q is not a time from 0 to 3600s: write a number and ps, ns, us, ms or s", text)
}

// TransferTime is how long n bytes take at the given speed.
func TransferTime(n roce.Bytes, speed roce.Speed) Time {
	return Time(math.Round(min(float64(n)*picosPerByte(speed), float64(MaxTime))))
}

// bitsPerSecond returns a speed in the unit that rates are computed in.
func bitsPerSecond(speed roce.Speed) float64 { return 8 * speed.BytesPerSecond() }

func picosPerByte(speed roce.Speed) float64 { return 8e12 / bitsPerSecond(speed) }
