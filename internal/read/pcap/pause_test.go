package pcap

import (
	"testing"
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

func TestPauseTime(t *testing.T) {
	const us = time.Microsecond
	// 50,000 quanta last 64 µs at 400G, and 256 µs at 100G.
	c, _ := read(t, written(t, 0, func(w *Writer) {
		w.PFC(epoch, receiver.MAC, roce.SetOf(3, 4), 50000)
		w.PFC(epoch.Add(10*us), receiver.MAC, roce.SetOf(3), 0)
		w.PFC(epoch.Add(1000*us), receiver.MAC, roce.SetOf(3), 50000)
		w.PFC(epoch.Add(1100*us), receiver.MAC, roce.SetOf(3), 50000)
		w.GlobalPause(epoch.Add(2000*us), sender.MAC, 50000)
		w.Packet(epoch.Add(2005*us), data(1))
	}))
	if c.PFCFrames != 4 || c.GlobalPauses != 1 || len(c.Pauses) != 3 {
		t.Fatalf("got %+v", c)
	}
	three, four, global := c.Pauses[0], c.Pauses[1], c.Pauses[2]
	if three.Priority != 3 || three.Frames != 4 || three.Resumes != 1 || three.SrcMAC != "02:00:00:00:00:02" || four.Priority != 4 || !global.Global {
		t.Errorf("got %+v", c.Pauses)
	}
	for name, test := range map[string]struct {
		got            fabric.PauseTime
		total, longest time.Duration
	}{
		"expiring between frames": {three.At(400 * roce.Gbps), 138 * us, 64 * us},
		"renewed in time":         {three.At(100 * roce.Gbps), 366 * us, 356 * us},
		"speed unknown":           {four.At(0), 32 * us, 32 * us},
		"ended by the capture":    {global.At(400 * roce.Gbps), 5 * us, 5 * us},
	} {
		if test.got.Total != test.total || test.got.Longest != test.longest {
			t.Errorf("%s: got %+v", name, test.got)
		}
	}
}
