package fabric

import (
	"fmt"
	"math"
	"strconv"
)

// Ordinal is the number of a rank or a GPU, which may be 0. The zero Ordinal is unknown.
type Ordinal int32

// Nth returns the ordinal n. It is unknown if n is negative or absurd.
func Nth(n int) Ordinal {
	if n < 0 || n >= math.MaxInt32 {
		return 0
	}
	return Ordinal(n + 1)
}

// Get returns the number, if it is known.
func (o Ordinal) Get() (int, bool) { return int(o) - 1, o.Known() }

// Known reports whether there is a number.
func (o Ordinal) Known() bool { return o > 0 }

func (o Ordinal) String() string {
	if !o.Known() {
		return "?"
	}
	return strconv.Itoa(int(o) - 1)
}

// MarshalJSON implements json.Marshaler.
func (o Ordinal) MarshalJSON() ([]byte, error) {
	if !o.Known() {
		return []byte("null"), nil
	}
	return []byte(o.String()), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Ordinal) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	n, err := strconv.Atoi(string(data))
	if *o = Nth(n); err != nil || !o.Known() {
		return fmt.Errorf("%.20s is not the number of a rank or GPU", data)
	}
	return nil
}
