package cumulus

import (
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, nostest.Intents(true, "swp1", "swp2", "swp3", "swp9", "swp10", "swp11s0", "swp11s1", "swp12s0"))
}

func TestRenderRefuses(t *testing.T) {
	nostest.Refuses(t, System, nostest.Plain("swp1"), map[string]func(*nos.Intent){
		"not a port":         func(in *nos.Intent) { in.Ports = []string{"bond1"} },
		"in bytes":           func(in *nos.Intent) { in.ECN.Min.Unit = fabric.InPercent },
		"more than a switch": func(in *nos.Intent) { in.ECN.Max.Amount = 1 << 31 },
	})
}
