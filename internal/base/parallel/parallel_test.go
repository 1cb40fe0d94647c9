package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestResultsKeepTheirOrder(t *testing.T) {
	items := make([]int, 1000)
	for i := range items {
		items[i] = i
	}
	for i, got := range Map(items, func(n int) int { return n * n }) {
		if got != i*i {
			t.Fatalf("result %d is %d", i, got)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "divide by zero") {
			t.Errorf("recovered %q", cause)
		}
	}()
	Map([]int{2, 1, 0}, func(n int) int { return 1 / n })
}
