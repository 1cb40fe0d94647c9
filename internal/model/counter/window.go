package counter

import (
	"slices"

	"rocectl/internal/model/fabric"
)

// mark is a track's state at one sample.
type mark struct {
	sample      *fabric.Sample
	value, rise uint64
}

// Windows returns how many spans between one sample and the next the reading covers.
func (r *Reading) Windows() (n int) {
	for i := range r.tracks {
		if t := &r.tracks[i]; t.state == risen {
			n = max(n, len(t.between)+1)
		}
	}
	return n
}

// Window returns the reading over one span between two samples, counted back from the last, which is 0.
// The rise of a counter that was not sampled that often is unknown.
func (r *Reading) Window(back int) *Reading {
	w := &Reading{tracks: slices.Clone(r.tracks), slots: r.slots, Interrupted: r.Interrupted}
	for i := range w.tracks {
		t := &w.tracks[i]
		end := len(t.between) + 1 - back
		if t.state != risen || end < 1 {
			t.state = seenOnce
			continue
		}
		from, to := t.mark(end-1), t.mark(end)
		over, _ := to.sample.Since(*from.sample)
		t.first, t.firstValue, t.last, t.value = from.sample, from.value, to.sample, to.value
		t.rise, t.over, t.between = to.rise-from.rise, over, nil
	}
	return w
}

// mark returns the track's state at its nth sample.
func (t *track) mark(n int) mark {
	switch {
	case n == 0:
		return mark{t.first, t.firstValue, 0}
	case n > len(t.between):
		return mark{t.last, t.value, t.rise}
	}
	return t.between[n-1]
}

// Saturated returns the total of a counter of the role that has stopped at its ceiling, and so can show no rise.
func (r *Reading) Saturated(role Role) Amount {
	for i := range r.tracks {
		if t := &r.tracks[i]; t.Role == role && t.Ceiling > 0 && t.value == t.Ceiling {
			return Amount{N: float64(t.value), Known: true, tracks: []*track{t}}
		}
	}
	return Amount{}
}
