package onyx

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
	"rocectl/internal/nos/nostest"
	"rocectl/internal/roce"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, rapid.Map(nostest.Intents("Eth1/1", "ethernet 1/2", "Eth1/20/3", "Po1", "Mpo2"), func(in nos.Intent) nos.Intent {
		low, high := in.ECN.Min.Amount/kilobyte, in.ECN.Max.Amount/kilobyte
		in.ECN = fabric.ECN{Min: fabric.Threshold{Amount: low * kilobyte}, Max: fabric.Threshold{Amount: high * kilobyte}, Probability: 100}
		if low%2 == 0 {
			in.ECN.Min, in.ECN.Max = fabric.Threshold{Amount: low % 50, Unit: fabric.InPercent}, fabric.Threshold{Amount: 50 + high%51, Unit: fabric.InPercent}
		}
		return in
	}))
}

func TestRenderRefuses(t *testing.T) {
	for want, change := range map[string]func(*nos.Intent){
		"host name":    func(in *nos.Intent) { in.Switch = "a\nreload" },
		"Onyx port":    func(in *nos.Intent) { in.Ports = []string{"Eth1/1 shutdown"} },
		"no port":      func(in *nos.Intent) { in.Ports = nil },
		"MTU of 9300":  func(in *nos.Intent) { in.MTU = 9300 },
		"adaptive":     func(in *nos.Intent) { in.Adaptive = true },
		"probability":  func(in *nos.Intent) { in.ECN.Probability = 7 },
		"two sizes":    func(in *nos.Intent) { in.ECN.Min.Unit = fabric.InMicroseconds },
		"whole":        func(in *nos.Intent) { in.ECN.Max = fabric.ByteThreshold(roce.MiB) },
		"of their own": func(in *nos.Intent) { in.CNP.Priority = 0 },
	} {
		in := nos.Intent{Switch: "l1", Ports: []string{"Eth1/1"}, CNP: nos.Class{DSCP: 48, Priority: 6}, ECN: fabric.ECN{Probability: 100}}
		change(&in)
		if _, err := System.Render(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
