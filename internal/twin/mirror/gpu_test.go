package mirror_test

import (
	"testing"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/mirror"
)

func TestOnlyAnUnusualPowerCapMakesAGPULate(t *testing.T) {
	e, origin := new(fabric.Evidence), &fabric.Origin{Source: "nvidia-smi"}
	for name, clock := range map[string]int{"h1": 1700, "h2": 1600, "h3": 1700, "h4": 850} {
		d := &fabric.Device{Name: name, Kind: fabric.Host}
		gpu := d.GPUs.At("0")
		gpu.ClockMHz, gpu.MaxClockMHz, gpu.Throttle = fabric.Known(clock, origin), fabric.Known(1980, origin), fabric.Known(fabric.ThrottlePowerCap, origin)
		e.Devices = append(e.Devices, d)
	}
	base := baseline.New(fabric.Resolve(e), smallDesign(design.Lossless))
	found := experiment(must(mirror.Build(base)), short).Network
	for host, want := range map[string]engine.Time{"h1": 0, "h2": 0, "h4": short.Compute} {
		if late := found.Node(host).Ports[0].NIC.StartDelay; late != want {
			t.Errorf("%s is %v late, want %v", host, late, want)
		}
	}
	if must(mirror.AsDesigned(base)).Throttles(short.Hosts) {
		t.Error("a GPU is throttled as designed")
	}
}
