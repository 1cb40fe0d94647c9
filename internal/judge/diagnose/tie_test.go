package diagnose

import (
	"testing"
	"time"
)

func TestAFaultMustComeInTime(t *testing.T) {
	failed := time.Date(2026, 5, 4, 3, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		fault time.Time
		want  bool
	}{
		"just before":         {failed.Add(-time.Minute), true},
		"by a fast clock":     {failed.Add(time.Minute), true},
		"well after":          {failed.Add(10 * time.Minute), false},
		"last week":           {failed.AddDate(0, 0, -7), false},
		"at no time":          {time.Time{}, true},
		"before, in no year":  {failed.Add(-time.Minute).AddDate(-2026, 0, 0), true},
		"a month on, no year": {failed.AddDate(-2026, 1, 0), false},
	} {
		if got := inTime(c.fault, failed); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
