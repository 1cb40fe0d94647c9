package nxos

import (
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	intents := nostest.Intents(true, "Ethernet1/1", "Eth2/1", "Eth3/1/4").Filter(func(in nos.Intent) bool {
		return in.RoCE.Priority != 0 && in.RoCE.Priority != 7 && in.CNP.Priority != 0
	})
	nostest.ReadsBack(t, System, nostest.InUnits(intents, fabric.Threshold{Amount: 1}, fabric.Threshold{Amount: 1024}))
}

func TestRenderRefuses(t *testing.T) {
	nostest.Refuses(t, System, nostest.Plain("Ethernet1/1"), map[string]func(*nos.Intent){
		"not a port":       func(in *nos.Intent) { in.Ports = []string{"Ethernet1"} },
		"priority 0":       func(in *nos.Intent) { in.CNP.Priority = 0 },
		"priority 7":       func(in *nos.Intent) { in.RoCE.Priority = 7 },
		"one of the units": func(in *nos.Intent) { in.ECN = fabrictest.Curve(10, 90); in.ECN.Min.Unit = fabric.InSegments },
	})
}
