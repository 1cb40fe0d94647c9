package fabric

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"time"
	"unique"
)

// Moment says when something was read, as far as that is known.
type Moment struct {
	Time time.Time `json:"time,omitzero"`
	// Earlier marks evidence that the user named as the earlier sample.
	Earlier bool `json:"earlier,omitzero"`
	// Step orders the commands of one source.
	Step int `json:"step,omitzero"`
	// Offset is time known to have passed without a clock: the sleeps so far in a transcript,
	// less the stated interval for Earlier evidence.
	Offset time.Duration `json:"offset_ns,omitzero"`
}

// Compare orders moments from different sources. One with no time comes before any that has one.
func (m Moment) Compare(other Moment) int {
	if m.Earlier != other.Earlier {
		if m.Earlier {
			return -1
		}
		return 1
	}
	return m.Time.Compare(other.Time)
}

// Sample is one block of counters, read at one moment.
type Sample struct {
	At       Moment   `json:"at,omitzero"`
	Boot     string   `json:"boot,omitzero"`
	Origin   *Origin  `json:"origin"`
	Counters Counters `json:"counters"`
}

// samples yields every counter sample of the device.
func (d *Device) samples() iter.Seq[*Sample] {
	return func(yield func(*Sample) bool) {
		var lists []List[Sample]
		for _, i := range d.Interfaces {
			lists = append(lists, i.Samples)
		}
		for _, r := range d.RDMA {
			lists = append(lists, r.Samples)
		}
		for _, list := range lists {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// CompareSamples orders samples from old to new, as far as their moments tell.
func CompareSamples(a, b Sample) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Origin.Source, b.Origin.Source), cmp.Compare(a.At.Step, b.At.Step))
}

// Since returns how long after earlier s was read: 0 if only their order is known.
// It reports false if s is not known to be the later of the two.
func (s Sample) Since(earlier Sample) (time.Duration, bool) {
	a, b := earlier.At, s.At
	if !a.Time.IsZero() && b.Time.After(a.Time) {
		return b.Time.Sub(a.Time), true
	}
	inOrder := a.Earlier && !b.Earlier || a.Earlier == b.Earlier && earlier.Origin.Source == s.Origin.Source && a.Step < b.Step
	return max(b.Offset-a.Offset, 0), inOrder
}

// CounterName is a counter's native name, interned because a fleet repeats each a great many times.
type CounterName = unique.Handle[string]

// Counter is one value of a sample.
type Counter struct {
	Name  CounterName
	Value uint64
}

// Counters is a block of counters in the order read. In JSON it is an object.
type Counters []Counter

// Add appends a counter.
func (c *Counters) Add(name string, value uint64) { *c = append(*c, Counter{unique.Make(name), value}) }

// Get returns the named counter.
func (c Counters) Get(name string) (uint64, bool) {
	for _, counter := range c {
		if counter.Name.Value() == name {
			return counter.Value, true
		}
	}
	return 0, false
}

// MarshalJSON implements json.Marshaler.
func (c Counters) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, counter := range c {
		name, err := json.Marshal(counter.Name.Value())
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendUint(append(append(out, name...), ':'), counter.Value, 10)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON walks the object itself, which the decoder has already checked for syntax:
// counters are most of a snapshot, and going through a map takes several times as long.
func (c *Counters) UnmarshalJSON(data []byte) error {
	rest, isObject := bytes.CutPrefix(data, []byte("{"))
	if !isObject {
		return fmt.Errorf("counters must be an object, not %.20s", data)
	}
	*c = make(Counters, 0, bytes.Count(rest, []byte(","))+1)
	for {
		open := bytes.IndexByte(rest, '"')
		if open < 0 {
			return nil
		}
		name, after, err := cutJSONString(rest[open:])
		if err != nil {
			return err
		}
		end := bytes.IndexAny(after, ",}")
		value, err := strconv.ParseUint(string(bytes.Trim(after[:max(end, 0)], ": \t\r\n")), 10, 64)
		if err != nil {
			return fmt.Errorf("counter %q is not a whole number", name)
		}
		c.Add(name, value)
		rest = after[end:]
	}
}

// cutJSONString splits off the valid JSON string that data begins with.
func cutJSONString(data []byte) (s string, rest []byte, err error) {
	end, escaped := 1, false
	for ; end < len(data) && data[end] != '"'; end++ {
		if data[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if escaped || end >= len(data) {
		end = min(end+1, len(data))
		err = json.Unmarshal(data[:end], &s)
		return s, data[end:], err
	}
	return string(data[1:end]), data[end+1:], nil
}
