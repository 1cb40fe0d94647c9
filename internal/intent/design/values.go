package design

import (
	"slices"
	"strings"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/model/fabric"
)

// List is an expanded hostlist, in the order written.
type List []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *List) UnmarshalText(text []byte) (err error) {
	*l, err = hostlist.Expand(string(text))
	return err
}

// MarshalText folds the list, unless that would change its order.
func (l List) MarshalText() ([]byte, error) {
	folded := hostlist.Fold(l)
	if again, err := hostlist.Expand(folded); err != nil || !slices.Equal(again, l) {
		folded = strings.Join(l, ",")
	}
	return []byte(folded), nil
}

// Threshold is a queue depth as written in a design.
type Threshold fabric.Threshold

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Threshold) UnmarshalText(text []byte) error {
	parsed, err := fabric.ParseThreshold(string(text))
	*t = Threshold(parsed)
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (t Threshold) MarshalText() ([]byte, error) { return []byte(fabric.Threshold(t).String()), nil }
