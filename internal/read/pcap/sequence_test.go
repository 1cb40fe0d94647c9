package pcap

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

type sequenceCounts struct{ gaps, late, unseen, retransmitted, copies int64 }

func countsOf(tb testing.TB, file []byte) sequenceCounts {
	c, _ := read(tb, file)
	f := c.Flows[0]
	return sequenceCounts{f.Gaps, f.Late, f.Unseen, f.Retransmitted, f.Copies}
}

func TestSequences(t *testing.T) {
	for name, test := range map[string]struct {
		psns []uint32
		want sequenceCounts
	}{
		"wrap":                   {[]uint32{psnMask - 1, psnMask, 0, 1}, sequenceCounts{}},
		"repeat across the wrap": {[]uint32{psnMask, 0, 1, psnMask, 0, 1, 2}, sequenceCounts{retransmitted: 3}},
		"missed by the capture":  {[]uint32{1, 2, 6, 7}, sequenceCounts{gaps: 1, unseen: 3}},
		"reordered":              {[]uint32{1, 3, 2, 4}, sequenceCounts{gaps: 1, late: 1}},
		"reordered at the start": {[]uint32{0, psnMask, 1}, sequenceCounts{late: 1}},
		"go back N":              {[]uint32{1, 3, 4, 2, 3, 4, 5}, sequenceCounts{gaps: 1, late: 1, retransmitted: 2}},
		"a slot is reused":       {[]uint32{1, window + 2, window + 1}, sequenceCounts{gaps: 1, late: 1, unseen: window - 1}},
		"a new connection":       {[]uint32{5_000_000, 5_000_001, 70, 71}, sequenceCounts{}},
		"mirrored twice":         {[]uint32{1, 1, 2, 3, 2, 3, 4, 4}, sequenceCounts{copies: 4}},
		"one repeat":             {[]uint32{1, 2, 3, 3, 4}, sequenceCounts{retransmitted: 1}},
	} {
		var packets []Packet
		for _, psn := range test.psns {
			packets = append(packets, data(psn))
		}
		if got := countsOf(t, fileOf(t, 64, packets...)); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestRetriesAfterATimeoutAreNotCopies(t *testing.T) {
	file := written(t, 64, func(w *Writer) {
		for try := range 3 {
			for psn := range uint32(8) {
				w.Packet(epoch.Add(time.Duration(try)*67*time.Millisecond), data(psn))
			}
		}
	})
	if got := countsOf(t, file); got != (sequenceCounts{retransmitted: 16}) {
		t.Errorf("got %+v", got)
	}
}

func TestReadsLeaveNoGaps(t *testing.T) {
	request := func(psn uint32) Packet { p := data(psn); p.Opcode, p.Payload = ReadRequest, 0; return p }
	c, _ := read(t, fileOf(t, 0,
		request(10), answer(ReadFirst, 10, 0), answer(ReadMiddle, 11, 0), answer(ReadLast, 12, 0),
		data(13), answer(Acknowledge, 13, ACK), answer(SendOnly, 900, 0), request(14), answer(ReadOnly, 14, 0),
	))
	for _, f := range c.Flows {
		if f.Gaps+f.Late+f.Retransmitted != 0 {
			t.Errorf("got %+v", f)
		}
	}
}

func TestSequenceAgreesWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.SampledFrom([]uint32{0, 77, psnMask - 100}).Draw(t, "base")
		var s sequence
		seen, highest := map[uint32]bool{}, uint32(0)
		offsets := append([]uint32{0}, rapid.SliceOf(rapid.Uint32Range(0, window-1)).Draw(t, "offsets")...)
		for _, offset := range offsets {
			if isNew := s.add(&frame{opcode: WriteMiddle, psn: (base + offset) & psnMask}, 0); isNew == seen[offset] {
				t.Fatalf("offset %d: new is %v", offset, isNew)
			}
			seen[offset], highest = true, max(highest, offset)
		}
		if s.repeats != int64(len(offsets)-len(seen)) || s.unseen != int64(int(highest)+1-len(seen)) {
			t.Fatalf("%d repeats, %d unseen", s.repeats, s.unseen)
		}
	})
}
