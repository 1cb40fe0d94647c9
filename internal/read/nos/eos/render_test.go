package eos

import (
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	units := []fabric.Threshold{{Amount: 1}, {Amount: 1024}, {Amount: 1, Unit: fabric.InSegments}, {Amount: 1, Unit: fabric.InMicroseconds}, {Amount: 1000, Unit: fabric.InMicroseconds}}
	intents := nostest.Intents(false, "Ethernet1", "Eth2/1", "Et3/1/4").Filter(func(in nos.Intent) bool {
		return in.MTU <= switchedMTU && defaultClass(in.CNP.Priority) > defaultClass(in.RoCE.Priority)
	})
	nostest.ReadsBack(t, System, nostest.InUnits(intents, units...))
}

func TestRenderRefuses(t *testing.T) {
	nostest.Refuses(t, System, nostest.Plain("Ethernet1/1"), map[string]func(*nos.Intent){
		"not a port":       func(in *nos.Intent) { in.Ports = []string{"Port-Channel1"} },
		"MTU of 9216":      func(in *nos.Intent) { in.MTU = 9216 },
		"adaptive":         func(in *nos.Intent) { in.Adaptive = true },
		"cannot be strict": func(in *nos.Intent) { in.CNP.Priority = 2 },
		"one of the units": func(in *nos.Intent) { in.ECN = fabrictest.Curve(10, 90); in.ECN.Min.Unit = fabric.InPercent },
	})
}
