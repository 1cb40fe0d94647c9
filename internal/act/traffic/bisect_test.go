package traffic

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func nodeNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("n%03d", i))
	}
	return names
}

// search bisects a cluster whose bandwidth falls with its size, varies by 2%, and is that of its slowest node.
func search(n int, pace map[int]float64) (found, want []string, runs int, err error) {
	names, noise := nodeNames(n), rand.New(rand.NewPCG(uint64(n), 1))
	b := Bisection{
		Slow: func(got, best float64) bool { return got < 0.9*best },
		Measure: func(nodes []string) (float64, error) {
			runs++
			slowest := 1.0
			for i, p := range pace {
				if slices.Contains(nodes, names[i]) {
					slowest = min(slowest, p)
				}
			}
			return slowest * (40 + 90/float64(len(nodes))) * (0.98 + 0.04*noise.Float64()), nil
		},
	}
	for i := range pace {
		want = append(want, names[i])
	}
	found, err = b.Find(names)
	return slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(want)), runs, err
}

func TestBisectionFindsAnyOneOf64InAtMost14Runs(t *testing.T) {
	for i := range 64 {
		if found, want, runs, err := search(64, map[int]float64{i: 0.7}); err != nil || !slices.Equal(found, want) || runs > 14 {
			t.Errorf("found %v, want %v, in %d runs: %v", found, want, runs, err)
		}
	}
}

func TestBisectionFindsAnyTwoOf64(t *testing.T) {
	for i := range 64 {
		for j := range i {
			if found, want, runs, err := search(64, map[int]float64{i: 0.7, j: 0.7}); err != nil || !slices.Equal(found, want) || runs > 28 {
				t.Fatalf("found %v, want %v, in %d runs: %v", found, want, runs, err)
			}
		}
	}
}

func TestBisectionOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(3, 150).Draw(t, "nodes")
		pace := rapid.MapOfN(rapid.IntRange(0, n-1), rapid.SampledFrom([]float64{0, 0.4, 0.7}), 0, min(2, n/3)).Draw(t, "pace")
		found, want, runs, err := search(n, pace)
		if most := maxSlowNodes * (BisectionRuns(n) + 4); err != nil || !slices.Equal(found, want) || runs > most {
			t.Fatalf("found %v, want %v, in %d runs: %v", found, want, runs, err)
		}
	})
}

func TestBisectionStopsAtAnError(t *testing.T) {
	refused := errors.New("refused")
	b := Bisection{Measure: func([]string) (float64, error) { return 0, refused }}
	if found, err := b.Find(nodeNames(8)); !errors.Is(err, refused) || found != nil {
		t.Errorf("got %v, %v", found, err)
	}
}
