package counter

import (
	"fmt"
	"math"
	"slices"
	"time"

	"rocectl/internal/model/fabric"
)

// Amount is a counter's lifetime total or its rise. The zero Amount is unknown.
type Amount struct {
	N     float64
	Known bool
	// Over is the time that a rise took; 0 if that is unknown, and for a total.
	Over   time.Duration
	tracks []*track
}

// Rate returns the rise per second, if its interval is known.
func (a Amount) Rate() (float64, bool) {
	if !a.Known || a.Over <= 0 {
		return 0, false
	}
	return a.N / a.Over.Seconds(), true
}

// Plus adds two amounts; one that is unknown adds nothing.
func (a Amount) Plus(b Amount) Amount {
	if a.tracks == nil {
		a.tracks, b.tracks = b.tracks, nil
	}
	return Amount{a.N + b.N, a.Known || b.Known, max(a.Over, b.Over), append(slices.Clip(a.tracks), b.tracks...)}
}

// Origins returns the samples behind the amount, each with the counter's native name and value.
func (a Amount) Origins() []*fabric.Origin {
	var origins []*fabric.Origin
	quote := func(t *track, s *fabric.Sample, value uint64) {
		origins = append(origins, &fabric.Origin{Source: s.Origin.Source, Line: s.Origin.Line, Text: fmt.Sprintf("%s: %d", t.name.Value(), value)})
	}
	for _, t := range a.tracks {
		if len(a.tracks) > 1 && a.N > 0 && (t.value == 0 || t.state == risen && t.rise == 0) {
			continue
		}
		if t.state == risen {
			quote(t, t.first, t.firstValue)
		}
		quote(t, t.last, t.value)
	}
	return origins
}

type trackState uint8

const (
	seenOnce trackState = iota
	risen
	broken // by a reboot, a reset, or a fall that may be either a wrap or a reset
)

// track follows one native counter through a port's samples.
type track struct {
	*entry
	first, last       *fabric.Sample
	firstValue, value uint64
	rise              uint64
	over              time.Duration
	state             trackState
	cable             int32
	between           []mark // the samples after the first and before the last
}

// Reading is what a port's counters say, by role.
type Reading struct {
	tracks []track
	slots  []slotKey // of each track
	// Interrupted says that a reboot or reset fell between two samples, so that some rises are unknown.
	Interrupted bool
}

// Read reads the counters of a port and of every cable beneath it.
func Read(p *fabric.Port) *Reading {
	size := tracked(p.RDMA.Samples) + tracked(p.Wire.Samples)
	r := &Reading{tracks: make([]track, 0, size), slots: make([]slotKey, 0, size)}
	r.follow(p.RDMA.Samples, 0)
	for i, cable := range p.Cables() {
		r.follow(cable.Wire.Samples, int32(i))
	}
	return r
}

// tracked counts the counters with a role in the first sample, which is as a rule all that there are.
func tracked(samples []fabric.Sample) (n int) {
	if len(samples) > 0 {
		known := entries()
		for _, c := range samples[0].Counters {
			if e := known[c.Name]; e != nil && e.Role != "" {
				n++
			}
		}
	}
	return n
}

// find returns the position of a counter's track among those from a position on, or -1.
func (r *Reading) find(e *entry, from int) int {
	for i, slot := range r.slots[from:] {
		if slot == e.slot && r.tracks[from+i].entry == e {
			return from + i
		}
	}
	return -1
}

// follow is the one place where rises are computed. The samples are in order.
func (r *Reading) follow(samples []fabric.Sample, cable int32) {
	if len(samples) == 0 {
		return
	}
	known, own := entries(), len(r.tracks)
	for i := range samples {
		s := &samples[i]
		var fallen []fall
		reset, steady := false, false
		for _, c := range s.Counters {
			e := known[c.Name]
			if e == nil || e.Role == "" || c.Value == math.MaxUint64 { // ionic's mark for a value that it cannot decode
				continue
			}
			at := r.find(e, own)
			if at < 0 {
				r.slots = append(r.slots, e.slot)
				r.tracks = append(r.tracks, track{entry: e, first: s, last: s, firstValue: c.Value, value: c.Value, cable: cable})
				continue
			}
			t := &r.tracks[at]
			before := t.value
			if !r.advance(t, s, c.Value) {
				continue
			}
			if c.Value < before {
				fallen = append(fallen, fall{at, before})
				reset = reset || !t.canWrap(before)
			}
			steady = steady || t.Bits == 0 && before > 0 && c.Value >= before
		}
		r.settle(s, fallen, reset || !steady)
	}
}

// fall is a counter that read lower than before.
type fall struct {
	track  int
	before uint64
}

// advance moves t to a later sample, and reports whether the two could be compared.
func (r *Reading) advance(t *track, s *fabric.Sample, value uint64) bool {
	over, ordered := s.Since(*t.last)
	rebooted := s.Boot != "" && t.last.Boot != "" && s.Boot != t.last.Boot
	switch {
	case !ordered: // the same sample again, or one of unknown order
		if value > t.value && t.state == seenOnce {
			t.first, t.last, t.firstValue, t.value = s, s, value, value
		}
		return false
	case rebooted:
		r.Interrupted = true
		t.state, t.last, t.value = broken, s, value
		return false
	case t.state == broken: // it counts again from the first sample after the reset
		*t = track{entry: t.entry, first: t.last, last: t.last, firstValue: t.value, value: t.value, cable: t.cable}
	case t.state == risen:
		t.between = append(t.between, mark{t.last, t.value, t.rise})
	}
	if t.state == seenOnce || t.over > 0 && over > 0 {
		t.over += over
	} else {
		t.over = 0
	}
	if value >= t.value {
		t.rise += value - t.value
	}
	t.state, t.last, t.value = risen, s, value
	return true
}

func (t *track) canWrap(before uint64) bool {
	return t.Bits > 0 && before >= 1<<(t.Bits-1) && before < 1<<t.Bits
}

// settle decides the falls in a sample. They are wraps only if a 64-bit counter beside them shows that
// nothing was reset. A sure reset spoils the counters that seem to have risen, too.
func (r *Reading) settle(s *fabric.Sample, fallen []fall, doubt bool) {
	for _, f := range fallen {
		t := &r.tracks[f.track]
		if !doubt {
			t.rise += t.value + 1<<t.Bits - f.before
			continue
		}
		t.state, r.Interrupted = broken, true
		if !t.canWrap(f.before) {
			for i := range r.tracks {
				if r.tracks[i].last == s && r.tracks[i].state == risen {
					r.tracks[i].state = broken
				}
			}
		}
	}
}

// Rise returns the rise of a role over the whole port.
func (r *Reading) Rise(role Role) Amount { return r.whole(role, (*track).risen) }

// RiseAt returns the rise of a role at one priority or queue.
func (r *Reading) RiseAt(role Role, index int) Amount { return r.part(role, index, (*track).risen) }

// Damaged returns the rise in frames that arrived damaged. SONiC counts only the codewords that FEC could not repair,
// and each of those stands for one frame.
func (r *Reading) Damaged() Amount {
	if frames := r.Rise(CRCErrors); frames.Known {
		return frames
	}
	return r.Rise(SymbolErrors)
}

// Total returns the latest lifetime total of a role over the whole port.
func (r *Reading) Total(role Role) Amount { return r.whole(role, (*track).total) }

// TotalAt returns the latest lifetime total of a role at one priority or queue.
func (r *Reading) TotalAt(role Role, index int) Amount {
	return r.part(role, index, (*track).total)
}

// Slots returns every slot that has a counter, once.
func (r *Reading) Slots() []Slot {
	var slots []Slot
	for _, t := range r.tracks {
		if slot := (Slot{t.Role, t.index}); !slices.Contains(slots, slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (t *track) risen() (uint64, time.Duration, bool) { return t.rise, t.over, t.state == risen }
func (t *track) total() (uint64, time.Duration, bool) { return t.value, 0, true }

type measure func(*track) (uint64, time.Duration, bool)

// whole prefers the port's own counter to the sum over priorities.
func (r *Reading) whole(role Role, m measure) Amount {
	whole := roleKeys()[role]
	sum := r.at(whole, m)
	if sum.Known || !slices.ContainsFunc(r.slots, func(slot slotKey) bool { return slot > whole && slot <= whole.at(indexes-1) }) {
		return sum
	}
	for index := range indexes {
		sum = sum.Plus(r.at(whole.at(index), m))
	}
	return sum
}

func (r *Reading) part(role Role, index int, m measure) Amount {
	if index < WholePort || index >= indexes {
		return Amount{}
	}
	return r.at(roleKeys()[role].at(index), m)
}

// at adds up a slot over cables. Counters of one cable that share a slot overlap, so the largest stands.
func (r *Reading) at(slot slotKey, m measure) Amount {
	var sum, best Amount
	var cable int32
	for i, key := range r.slots {
		if key != slot {
			continue
		}
		t := &r.tracks[i]
		if t.cable != cable {
			sum, best, cable = sum.Plus(best), Amount{}, t.cable
		}
		if n, over, known := m(t); known {
			if scaled := float64(n) * float64(max(t.Scale, 1)); !best.Known || scaled > best.N {
				best = Amount{scaled, true, over, []*track{t}}
			}
		}
	}
	return sum.Plus(best)
}
