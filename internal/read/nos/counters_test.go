package nos_test

import (
	"testing"

	"rocectl/internal/read/nos"
)

// A link starts down at boot, and up if its counters were cleared while it ran.
func TestLinkDownsCountsEachFlapOnce(t *testing.T) {
	for _, up := range []bool{false, true} {
		var downs uint64
		for changes := range uint64(9) {
			if got := nos.LinkDowns(changes, up); got != downs {
				t.Errorf("%d changes, up %t: %d downs, want %d", changes, up, got, downs)
			}
			if up = !up; !up {
				downs++
			}
		}
	}
}
