package scenario_test

import (
	"os"
	"testing"

	"rocectl/internal/twin/scenario"
)

func TestVersion1StillOpens(t *testing.T) {
	file, err := os.Open("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s, err := scenario.Read("v1.yaml", file)
	if err != nil {
		t.Fatal(err)
	}
	if s.Title != "Frozen" || len(s.Experiments) != 2*2 {
		t.Errorf("got %q with %d runs, want two variants of two seeds", s.Title, len(s.Experiments))
	}
}
