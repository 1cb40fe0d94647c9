package stat

import "testing"

func TestTally(t *testing.T) {
	for _, c := range []struct {
		values    string
		winner    rune
		unanimous bool
	}{{"", 0, true}, {"aa", 'a', true}, {"abb", 'b', false}, {"abba", 'b', false}} {
		var tally Tally[rune]
		for _, value := range c.values {
			tally.Add(value)
		}
		if tally.Winner != c.winner || tally.Unanimous() != c.unanimous {
			t.Errorf("%q gives %q, unanimous: %t", c.values, tally.Winner, tally.Unanimous())
		}
	}
}

func TestMedian(t *testing.T) {
	for want, values := range map[int][]int{0: nil, 2: {9, 1, 2}, 3: {4, 3, 1, 2}} {
		if got := Median(values); got != want {
			t.Errorf("%v gives %d, want %d", values, got, want)
		}
	}
}
