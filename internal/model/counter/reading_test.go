package counter_test

import (
	"testing"
	"time"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
)

// step is one sample of a 32-bit counter and of a 64-bit one beside it.
type step struct {
	naks, bytes uint64
	boot        string
}

func reading(steps []step, timed bool) *counter.Reading {
	d := &fabric.Device{Name: "h"}
	port := d.RDMA.At("mlx5_0/1")
	for i, s := range steps {
		sample := fabric.Sample{Boot: s.boot, Origin: &fabric.Origin{Source: "f"}, At: fabric.Moment{Step: i}}
		if timed {
			sample.At.Time = time.Unix(int64(1e9+10*i), 0)
		}
		sample.Counters.Add("packet_seq_err", s.naks)
		sample.Counters.Add("port_xmit_data", s.bytes)
		port.Samples = append(port.Samples, sample)
	}
	return counter.Read(fabric.Resolve(&fabric.Evidence{Devices: []*fabric.Device{d}}).Devices[0].Ports()[0])
}

func TestRise(t *testing.T) {
	const top, unknown = 1<<32 - 10, -1
	for name, c := range map[string]struct {
		steps []step
		want  float64
	}{
		"a rise":                    {[]step{{5, 100, ""}, {25, 200, ""}}, 20},
		"three samples":             {[]step{{5, 100, ""}, {25, 200, ""}, {30, 300, ""}}, 25},
		"one sample":                {[]step{{5, 100, ""}}, unknown},
		"a wrap":                    {[]step{{top, 100, ""}, {5, 200, ""}}, 15},
		"a wrap or a reset":         {[]step{{top, 0, ""}, {5, 200, ""}}, unknown},
		"a reset":                   {[]step{{500, 100, ""}, {5, 200, ""}}, unknown},
		"a reset that seems a rise": {[]step{{5, 200, ""}, {25, 100, ""}}, unknown},
		"a reboot":                  {[]step{{5, 100, "a"}, {25, 200, "b"}}, unknown},
	} {
		if got := reading(c.steps, true).Rise(counter.NAKs); got.Known != (c.want != unknown) || got.Known && got.N != c.want {
			t.Errorf("%s: got %+v, want %g", name, got, c.want)
		}
	}
}

func TestRateNeedsAnInterval(t *testing.T) {
	steps := []step{{0, 100, ""}, {0, 200, ""}}
	if rate, known := reading(steps, true).Rise(counter.RDMATxBytes).Rate(); !known || rate != 40 {
		t.Errorf("100 words of 4 bytes in 10 s: %g, %t", rate, known)
	}
	if rise := reading(steps, false).Rise(counter.RDMATxBytes); rise.N != 400 || rise.Over != 0 {
		t.Errorf("with no clock: %+v", rise)
	}
}

func TestTablesAgree(t *testing.T) {
	roles := map[string]counter.Role{}
	for _, table := range counter.Tables {
		for _, def := range table.Counters {
			if role, seen := roles[def.Name]; seen && role != def.Role || def.Meaning == "" {
				t.Errorf("%s: %s has no meaning, or another role elsewhere", table.Vendor, def.Name)
			}
			roles[def.Name] = def.Role
		}
	}
}
