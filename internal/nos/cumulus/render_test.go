package cumulus

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/nos/nostest"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, rapid.Custom(func(t *rapid.T) nos.Intent {
		in := nostest.Intents("swp1", "swp2", "swp3", "swp9", "swp10", "swp11s0", "swp11s1", "swp12s0").Draw(t, "intent")
		in.Adaptive = rapid.Bool().Draw(t, "adaptive")
		return in
	}))
}

func TestRenderRefuses(t *testing.T) {
	for reason, spoil := range map[string]func(*nos.Intent){
		"not a switch's name": func(in *nos.Intent) { in.Switch = "leaf\nreboot" },
		"not a physical port": func(in *nos.Intent) { in.Ports = []string{"swp1;reboot"} },
		"no port":             func(in *nos.Intent) { in.Ports = nil },
		"outside":             func(in *nos.Intent) { in.MTU = 9217 },
		"of their own":        func(in *nos.Intent) { in.CNP.Priority = in.RoCE.Priority },
		"in bytes":            func(in *nos.Intent) { in.ECN.Min.Unit = fabric.InPercent },
	} {
		in := nostest.Intents("swp1").Example(1)
		spoil(&in)
		if _, err := render(in); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want an error that says %q", err, reason)
		}
	}
}
