package main

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/twin/mirror"
)

// view is how much of a case's evidence diagnose gets.
type view int

const (
	full view = iota
	hostsOnly
	countersOnly
	views
)

func (v view) String() string { return [views]string{"full", "hosts", "counters"}[v] }

// diagnose reads the snapshot file as the command would, and keeps the view's part of it.
func (t *trial) diagnose(v view) (*diagnose.Diagnosis, error) {
	e, err := fabric.ReadSnapshot("snapshot.jsonl", bytes.NewReader(t.snapshot))
	if err != nil {
		return nil, err
	}
	d := t.design
	switch v {
	case hostsOnly:
		e.Devices = slices.DeleteFunc(e.Devices, func(d *fabric.Device) bool { return d.Kind == fabric.Switch })
	case countersOnly:
		d = nil
		for i, device := range e.Devices {
			e.Devices[i] = countersOf(device)
		}
	}
	return diagnose.Run(rules.Run(baseline.New(fabric.Resolve(e), d), mirror.Epoch)), nil
}

// countersOf keeps a device's counters, and which netdev belongs to which RDMA port.
func countersOf(d *fabric.Device) *fabric.Device {
	kept := &fabric.Device{Name: d.Name, Kind: d.Kind, At: d.At}
	for name, i := range d.Interfaces {
		kept.Interfaces.At(name).Samples = i.Samples
	}
	for name, port := range d.RDMA {
		*kept.RDMA.At(name) = fabric.RDMAPort{Netdev: port.Netdev, Samples: port.Samples}
	}
	return kept
}

// age gives the counters a past, as those of real devices have: old traffic, old errors, and 32-bit values about to wrap.
func age(e *fabric.Evidence, r *rand.Rand) {
	for _, d := range e.Devices {
		for _, name := range d.Interfaces.Names() {
			ageSamples(d.Interfaces[name].Samples, r)
		}
		for _, name := range d.RDMA.Names() {
			ageSamples(d.RDMA[name].Samples, r)
		}
	}
}

// ageSamples adds the same past to both samples of each counter. It never looks at their values.
func ageSamples(samples []fabric.Sample, r *rand.Rand) {
	for i, c := range samples[0].Counters {
		def, _, _ := counter.Lookup(c.Name.Value())
		var past uint64
		switch role := string(def.Role); {
		case strings.HasSuffix(role, "_bytes") || strings.HasSuffix(role, "_packets"):
			past = r.Uint64N(1 << 40)
		case def.Bits == 32 && r.IntN(50) == 0:
			past = 1<<32 - 1 - r.Uint64N(10)
		case r.IntN(4) == 0:
			past = r.Uint64N(10_000)
		}
		for _, s := range samples {
			if s.Counters[i].Value += past; def.Bits > 0 {
				s.Counters[i].Value &= 1<<def.Bits - 1
			}
		}
	}
}
