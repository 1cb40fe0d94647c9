package report

import "testing"

func TestFigure(t *testing.T) {
	for v, want := range map[float64]string{
		0: "-", 100: "100", 98.004: "98", 14.386: "14.39", 999.96: "1000", 13062.4: "13062", 0.00001234: "0.00001234", -2.5: "-2.5",
	} {
		if got := Figure(v); got != want {
			t.Errorf("%v is written %q, want %q", v, got, want)
		}
	}
}
