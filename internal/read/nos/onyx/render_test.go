package onyx

import (
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, rapid.Map(nostest.Intents(false, "Eth1/1", "ethernet 1/2", "Eth1/20/3", "Po1", "Mpo2"), func(in nos.Intent) nos.Intent {
		low, high := in.ECN.Min.Amount/kilobyte, in.ECN.Max.Amount/kilobyte
		in.ECN = fabric.ECN{Min: fabric.Threshold{Amount: low * kilobyte}, Max: fabric.Threshold{Amount: high * kilobyte}, Probability: 100}
		if low%2 == 0 {
			in.ECN.Min, in.ECN.Max = fabric.Threshold{Amount: low % 50, Unit: fabric.InPercent}, fabric.Threshold{Amount: 50 + high%51, Unit: fabric.InPercent}
		}
		return in
	}))
}

func TestRenderRefuses(t *testing.T) {
	good := nostest.Plain("Eth1/1")
	good.ECN.Probability = 100
	nostest.Refuses(t, System, good, map[string]func(*nos.Intent){
		"underscore":  func(in *nos.Intent) { in.Switch = "leaf_1" },
		"adaptive":    func(in *nos.Intent) { in.Adaptive = true },
		"probability": func(in *nos.Intent) { in.ECN.Probability = 7 },
		"two sizes":   func(in *nos.Intent) { in.ECN.Min.Unit = fabric.InMicroseconds },
		"whole":       func(in *nos.Intent) { in.ECN.Max = fabric.ByteThreshold(roce.MiB) },
	})
}
